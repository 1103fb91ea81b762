"""The record of a user's command."""
