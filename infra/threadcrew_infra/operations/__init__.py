"""The checks, queries and traces behind `doctor`, `audit` and `tasks`."""
