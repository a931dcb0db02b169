"""Full-text search in English and Chinese, with SQLite's BM25 on an in-memory index."""

import re
import sqlite3
from collections.abc import Iterable, Iterator

PASSAGE_CHARS = 1_200
_OVERLAP = 150
_BREAKS = ("\n#", "\n\n", "\n", "。", ". ", " ")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_TERMS_ASKED = 64


class Index:
    def __init__(self, texts: Iterable[str]) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE texts USING fts5(words, content='', tokenize='porter unicode61')")
        rows = enumerate(_UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text) for text in texts)
        self._database.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", rows)

    def best(self, query: str, count: int) -> list[int]:
        """The positions of the texts that fit best. A query is only words: it has no syntax."""
        terms = list(dict.fromkeys(re.findall(r"[^\W_]+", _UNSPACED.sub(_pairs, query))))[:_TERMS_ASKED]
        phrases = (" ".join(term) if _UNSPACED.match(term) else term for term in terms)
        asked = " OR ".join(f'"{phrase}"' for phrase in phrases) or '""'
        rows = self._database.execute("SELECT rowid FROM texts(?) ORDER BY rank LIMIT ?", (asked, count))
        return [position for (position,) in rows]

    def __del__(self) -> None:
        self._database.close()


def passages(text: str) -> Iterator[str]:
    """Splits text into passages, each at the strongest break in its second half. Without a break, they overlap."""
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        limit = start + PASSAGE_CHARS
        breaks = (text.rfind(mark, start + PASSAGE_CHARS // 2, limit) + 1 for mark in _BREAKS)
        end = next(filter(None, breaks), None)
        yield text[start : end or limit].strip()
        start = end or limit - _OVERLAP
    yield text[start:].strip()


def _pairs(run: re.Match[str]) -> str:
    """Splits a query's Chinese into overlapping pairs, since most words have two characters. Indexing pairs is slow."""
    return f" {' '.join(run[0][at : at + 2] for at in range(max(len(run[0]) - 1, 1)))} "
