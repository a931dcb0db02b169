"""Looks after installations: OAuth, renewed tokens, comparing with the platform, and clearing up after an ending."""
