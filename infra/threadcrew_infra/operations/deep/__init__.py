"""`doctor --deep`: real requests through every part of a stack, by its public API and with its own roles."""
