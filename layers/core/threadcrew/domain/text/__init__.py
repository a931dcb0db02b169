"""Pure functions on text, most of it written by models."""
