"""Upper bounds on the energy: submitting a state, searching for one, and showing the results."""
