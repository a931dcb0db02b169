"""What a step is shown of its conversation, and how it looks up the rest."""
