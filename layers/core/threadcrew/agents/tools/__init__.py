"""What a bot in Lambda can use in one step, a file for each kind."""
