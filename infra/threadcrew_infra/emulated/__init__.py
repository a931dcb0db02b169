"""`threadcrew up --emulate-aws`: runs the template on emulators, to test it. It is not safe for real data."""
