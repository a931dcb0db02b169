"""Saved crews: saving a plan under a name, and listing, changing and deleting it."""
