"""The tools of bots that the deployment runs itself. `domain/bots/built_in_tools.py` has the table."""
