"""Delivers the transactional outbox to the platforms, through one filter, and holds the texts of our notices."""
