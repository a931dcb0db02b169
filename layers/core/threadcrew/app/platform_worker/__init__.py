"""Fetches from a platform for a step: files and earlier messages. It holds tokens, and runs no model."""
