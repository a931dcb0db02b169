"""`threadcrew up --emulate-aws`: the template on emulators, to prove it. It is no place for real data."""
