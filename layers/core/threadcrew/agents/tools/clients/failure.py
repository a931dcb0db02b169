class ToolFailure(Exception):
    """A tool's error. Its message goes to the model, and never repeats the call's arguments."""


class NoAnswer(ToolFailure):
    """The server did not answer, and may have carried out the call."""
