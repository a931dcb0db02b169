"""Other deployments: signed letters through a hub, and what they say."""
