"""What holds for Claude at Anthropic and on Bedrock alike: signed thinking, and the prompt cache.

A request is a list of blocks in the order in which Claude reads it: tools, system prompt, messages.
"""

import hashlib
import json
import re
from itertools import accumulate

UNBOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
MOST_BREAKPOINTS = 4
_LEAST_CACHED, _LOOKS_BACK = 1024, 20


def is_current(model):
    """Such a model thinks before its calls, binds that to all before it, and cannot be forced to call a tool."""
    return re.search(r"claude-\w+-5-5", model) is not None


def signature(blocks):
    return "THE-SIGNATURE-" + _digests(blocks)[-1]


class Cache:
    """Bills as Anthropic does, at four characters a token: a read costs a tenth, and a write a quarter more."""

    def __init__(self):
        self._prefixes = set()
        self.billed = self.without_it = 0
        """In tokens at the plain price of input."""

    def bill(self, blocks, breakpoints):
        """A breakpoint is the number of blocks before it. Gives the tokens that were plain, read and written."""
        digests, tokens = _digests(blocks), [0, *accumulate(len(json.dumps(block)) // 4 for block in blocks)]
        breakpoints = [at for at in breakpoints if tokens[at] >= _LEAST_CACHED]
        looked_at = (n for at in breakpoints for n in range(max(at - _LOOKS_BACK, 1), at + 1))
        read = max((tokens[n] for n in looked_at if digests[n] in self._prefixes), default=0)
        written = max((tokens[at] for at in breakpoints), default=0) - read
        self._prefixes.update(digests[at] for at in breakpoints)
        plain = tokens[-1] - read - written
        self.billed += plain + 0.1 * read + 1.25 * written
        self.without_it += tokens[-1]
        return plain, read, written


def _digests(blocks):
    """Of each prefix, from the empty one on."""
    parts = (json.dumps(block, sort_keys=True) for block in blocks)
    return list(
        accumulate(parts, lambda before, part: hashlib.sha256((before + part).encode()).hexdigest(), initial="")
    )
