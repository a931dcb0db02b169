"""Requests to language models: providers, failover, metering and errors."""
