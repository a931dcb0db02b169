"""Bots, their cards, and the catalog of a room."""
