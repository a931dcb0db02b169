"""Listeners fetch a platform's events over an outbound connection, and acknowledge them once the ingress has them."""
