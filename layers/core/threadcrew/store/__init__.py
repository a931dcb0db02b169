"""The truth, in one table. This is the only code that knows its keys."""

from threadcrew.store.batch import Batch
from threadcrew.store.retries import retrying
from threadcrew.store.store import Store
from threadcrew.store.table import Conflict, NewerFormat, Taken

__all__ = ["Batch", "Conflict", "NewerFormat", "Store", "Taken", "retrying"]
