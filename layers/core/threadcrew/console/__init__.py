"""The queries and actions behind the console and the command line."""
