"""The bots that people create on this host, and their workspaces."""
