"""Files to text and images. `sandbox.convert` is the way in, and everything that parses runs in its child process."""
