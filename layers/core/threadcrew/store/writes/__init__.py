"""What a batch can write, by subject."""
