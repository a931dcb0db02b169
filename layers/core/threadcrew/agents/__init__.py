"""The bots that the deployment runs itself: the agent loop, its models, its tools and its context."""
