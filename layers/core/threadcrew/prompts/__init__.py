"""Builds the prompts, for bots in the deployment and on hosts."""
