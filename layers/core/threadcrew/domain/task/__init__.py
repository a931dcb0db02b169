"""A task, and the rules that take it from its request to its end."""
