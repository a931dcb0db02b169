"""Fuzz targets for a model's SQL, and for the names that it knows tables by."""

import re

from hypothesis import strategies as st

from tests.fakes.converter import InProcessConverter
from tests.fuzz import pieces
from tests.fuzz.mutating import texts
from tests.fuzz.subjects.target import Target
from threadcrew.domain.files import table_names
from threadcrew.domain.files.jobs import Failure
from threadcrew.domain.files.tables import MAX_ROWS, Query

_VALUES = (
    *("1", "NULL", "-0.0", "'nan'::DOUBLE", "'infinity'::DATE", "now()", "INTERVAL 1 DAY", "'\\xff'::BLOB", "chr(0)"),
    *(
        "[1, NULL]",
        "{'a': 1}",
        "MAP {1: 2}",
        "'很'",
        "repeat('a', 99999)",
        "unnest(range(999))",
        "1 // 0",
        "error('a')",
    ),
    *('1 AS "a""b"', '1 AS "\n"', "count(*)", "*", "'", "(", ";", "1; SELECT 2", "1; CREATE TABLE a (b INT)", "\x00"),
)


def _is_small_or_explained(_, outcome):
    return outcome.reason if isinstance(outcome, Failure) else outcome.count <= MAX_ROWS and len(outcome.text) < 20_000


def _are_distinct_words(names, stems):
    return len({stem.lower() for stem in stems}) == len(names) and all(re.fullmatch(r"\w+", stem) for stem in stems)


TARGETS = {
    "query": Target(
        lambda sql: InProcessConverter().run(Query(sql), []),
        st.lists(st.sampled_from(_VALUES), min_size=1, max_size=3).map(lambda some: f"SELECT {', '.join(some)}"),
        _is_small_or_explained,
    ),
    "names of tables": Target(
        table_names.stems,
        st.lists(texts(pieces.PATHS) | st.sampled_from(["a", "A.csv", "a_2"]), max_size=5),
        _are_distinct_words,
    ),
}
