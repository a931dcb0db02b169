"""`threadcrew ask` and `chat`: the web chat in a terminal."""
