"""Signed messages between deployments, sent through a hub."""
