"""The limits of one job of the converter. `docs/documents.md` lists them."""

from threadcrew.domain.files.conversions import Conversion, Problem

MB = 2**20

MAX_SECONDS = 60
MAX_MEMORY_BYTES = 1024 * MB
MAX_DATABASE_BYTES = 640 * MB
"""The share of the memory that DuckDB may use for its data."""
MAX_SCRATCH_BYTES = 300 * MB
"""The most that a job may write to its temporary folder. Lambda has 512 MB for that and the sources."""
MAX_SOURCE_BYTES = 100 * MB
MAX_UNPACKED_BYTES = 500 * MB
MAX_TEXT_CHARS = 20_000_000
MAX_TAGS = 50_000
"""The limit on HTML tags. Parsing takes time and memory for each tag."""
MAX_MEMBERS = 2_000
"""How many members of archives and attachments of e-mails are read. The others are only listed."""
MAX_MEMBERS_SECONDS = 40
"""No member is opened after this time, so that those which were read are not lost to `MAX_SECONDS`."""
MAX_COLUMNS = 1_000
MAX_DEPTH = 3
MAX_PIXELS = 100_000_000
MAX_IMAGE_SIDE = 2_000
MAX_IMAGE_BYTES = 3_750_000
"""An image of this size takes 5,000,000 bytes in base64."""

_GAP = "\n\n[… too long: the middle is left out …]\n\n"


class Unreadable(Exception):
    def __init__(self, problem: Problem, reason: str = "") -> None:
        self.problem, self.reason = problem, reason


def end_of(most: int) -> int:
    """How many characters of a text's end `cut` keeps."""
    return most // 10


def cut(conversion: Conversion, most: int) -> Conversion:
    """Shortens the text to `most` characters. It keeps the beginning and the end."""
    text = conversion.text
    if text is None or len(text) <= most:
        return conversion
    end = end_of(most)
    return conversion.replace(text=text[: max(most - end - len(_GAP), 0)] + _GAP + text[len(text) - end :], is_cut=True)
