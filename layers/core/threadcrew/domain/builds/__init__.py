"""A build's contract, rounds and results."""
