"""What runs inside the sandbox. It is mounted there alone, so it imports nothing of the project."""
