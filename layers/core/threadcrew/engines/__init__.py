"""The two implementations of the ports. An engine routes events to the core's entry points, and holds no rule."""
