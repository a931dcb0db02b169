"""Schedules: drafting one, managing it, and starting and supervising its runs."""
