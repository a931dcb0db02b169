"""How people write numbers and dates, as patterns that Python and DuckDB both take."""

ODD_CHARACTERS, PLAIN_CHARACTERS = "０１２３４５６７８９．，－−’\u00a0\u202f", "0123456789.,--'  "
AS_PLAIN = str.maketrans(ODD_CHARACTERS, PLAIN_CHARACTERS)
"""The patterns here are for text that has been translated by this table."""

CURRENCY = "[$€£¥₹₩₽￥]"
DECIMAL_MARKS = ".,"
UNGROUPED = r"(?:0|[1-9]\d{0,14})"
"""A whole number. With a leading zero or more digits it is a code, such as a postcode or an id."""
AFTER_PLUS = r"(?:0|[1-9]\d{0,6})"
"""A whole number after a plus sign. With more digits it is a telephone number."""
CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?"


def whole(decimal_mark: str) -> str:
    """The digits before a decimal mark: ungrouped, in thousands, or in India's groups."""
    other = DECIMAL_MARKS.replace(decimal_mark, "")
    return rf"(?:{UNGROUPED}|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}}){{1,4}}|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"


def year_first(marks: str) -> str:
    """A date whose year, month and day are parted by one of `marks`, or are written as in Chinese."""
    return rf"(\d{{4}})[{marks}年](\d\d?)[{marks}月](\d\d?)日?"
