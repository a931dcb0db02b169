"""Makes agents ask for approval before they act. Only what an agent asks about can be gated."""
