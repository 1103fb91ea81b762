"""Recording a user's own commands."""
