"""Has agents ask before they act. Only what an agent asks about can be gated."""
