"""`threadcrew export` and `import`: moving a stack's data through a file."""
