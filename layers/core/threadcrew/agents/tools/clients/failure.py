class ToolFailure(Exception):
    """Its text is told to the model. It never repeats a call's arguments."""


class NoAnswer(ToolFailure):
    """The other side may have done what it was asked."""
