"""Microsoft Teams' section of the configuration, and its set-up."""
