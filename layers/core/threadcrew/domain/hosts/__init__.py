"""Hosts, and the rules for steps that run on them."""
