"""Turns an incoming message into a stored task, a command that is carried out, or a refusal."""
