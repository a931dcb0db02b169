"""Peers, and the messages that deployments exchange."""
