"""Feishu's section of the configuration, and its set-up."""
