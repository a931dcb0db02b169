"""People, their accounts and installations, and who may do what."""
