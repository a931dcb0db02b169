"""Writes the reference pages."""

from scripts.reference import DOCS, GENERATORS, page

for name in GENERATORS:
    (DOCS / name).write_text(page(name), encoding="utf-8")
