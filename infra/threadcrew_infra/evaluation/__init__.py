"""`threadcrew eval`: how well a model plans, and chooses as the concierge."""
