"""The `threadcrew` command, which configures, runs, deploys and operates a stack."""
