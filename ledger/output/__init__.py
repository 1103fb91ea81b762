"""Text for people: escaping for each medium, notes and progress bars."""
