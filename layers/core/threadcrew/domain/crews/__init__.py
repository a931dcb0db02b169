"""Saved crews: plans that are kept under a name."""
