"""`threadcrew up`: a stack on this machine."""
