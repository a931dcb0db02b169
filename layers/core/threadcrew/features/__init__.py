"""The features, a folder each. Lower layers reach them only through `tasks/kinds.py`."""
