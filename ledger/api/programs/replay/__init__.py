"""Running generated programs again in the sandbox."""
