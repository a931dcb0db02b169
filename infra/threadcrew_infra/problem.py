class Problem(Exception):
    """An error that the user can fix. The command prints its message, which says how, and no traceback."""
