"""The characters of Chinese, Japanese and Korean, as ranges for a pattern's character class."""

LETTERS = (
    "\u1100-\u11ff\u3005-\u3007\u3040-\u30fa\u30fc-\u31ff\u3400-\u9fff\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
)
PUNCTUATION = "\u3000-\u3004\u3008-\u303f\u30fb\ufe10-\ufe6f\uff00-\uffef"
STOPS = PUNCTUATION + "“”‘’…—"
"""The characters that end a URL or a path in text without spaces."""
