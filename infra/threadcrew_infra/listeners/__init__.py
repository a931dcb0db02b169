"""Listeners fetch a platform's events over an outbound connection, and acknowledge them once the ingress has them.

An event may have 4 MB from Slack or Feishu, and 16 MB from Discord. After a larger one the listener says so,
connects again, and catches up. A failed catch-up is retried every five minutes.
"""
