"""The ports in one process: SQLite, a folder, threads and timers, and an ASGI server."""
