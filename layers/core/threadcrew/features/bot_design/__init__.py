"""Bot design: creating, changing and deleting bots at a person's request."""
