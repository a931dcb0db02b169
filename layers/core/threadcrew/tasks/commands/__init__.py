"""People's commands and answers. Each is carried out in the transaction that stores it."""
