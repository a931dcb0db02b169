"""Listeners: they dial out to a platform, feed the ingress, and acknowledge only what it has stored."""
