"""The part `features`: each feature through each way in, on inputs of three sizes, on one embedded stack.

`cases.py` is the table, `workbench.py` has the ways in, and `growth.py` the method and the limits.
"""
