"""Threadcrew's core: everything that the Lambda functions and the embedded engine run."""
