"""All stored records, in one table. This is the only code that knows the table's keys."""

from threadcrew.store.batch import Batch
from threadcrew.store.retries import retrying
from threadcrew.store.store import Store
from threadcrew.store.table import Conflict, DuplicateWrite, NewerFormat

__all__ = ["Batch", "Conflict", "DuplicateWrite", "NewerFormat", "Store", "retrying"]
