"""The web chat's rooms and settings."""
