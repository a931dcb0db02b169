"""The entry points that the functions run. They wire the features into the engine."""
