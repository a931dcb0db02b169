"""Hypothesis strategies that mutate a valid input, or put one together from a language's own pieces."""

import copy
import json

from hypothesis import strategies as st

_ODD_TEXTS = ("", " ", "\n", "1\n", "-1", "0.0", "٣", "²", "\x00", "\ud83d", "😀", "#", "a:b:c", "9" * 30, "x" * 3_000)
_ODD_NUMBERS = (0, -1, 1, 2**31, 2**63, -(2**63), 10**400, 0.5, 1e-300, 1e308, -1e308)
_ODD_BYTES = (b"", b"\x00", b"\xff", b"\xff\xff\xff\xff", b"\n", b'"', b"\\", b"[", b"{", b"%", b"=")


def texts(pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(codec="utf-8"), max_size=25).map("".join)


@st.composite
def values(draw, samples):
    """One of these JSON values, with up to three of its parts dropped, exchanged or replaced."""
    whole = [copy.deepcopy(draw(st.sampled_from(samples)))]
    for _ in range(draw(st.integers(0, 3))):
        places = list(_places(whole))
        holder, key = places[draw(st.integers(0, len(places) - 1))]
        match draw(st.sampled_from(["alike", "alike", "unlike", "moved", "dropped"])):
            case "alike":
                holder[key] = draw(st.sampled_from(_ODD_TEXTS if isinstance(holder[key], str) else _ODD_NUMBERS))
            case "unlike":
                holder[key] = copy.copy(draw(st.sampled_from([None, True, [], {}, [[]], "a", 1, [holder[key]] * 2])))
            case "moved":
                other, its_key = places[draw(st.integers(0, len(places) - 1))]
                holder[key] = copy.deepcopy(other[its_key])
            case "dropped" if holder is not whole:
                del holder[key]
    return whole[0]


@st.composite
def spoilt(draw, contents):
    """Bytes, half of the time with some overwritten, inserted or cut out."""
    content = bytearray(draw(contents))
    for _ in range(draw(st.sampled_from([0, 0, 1, 3]))):
        at, odd = draw(st.integers(0, len(content))), draw(st.sampled_from(_ODD_BYTES) | st.binary(max_size=2))
        content[at : at + draw(st.sampled_from([len(odd), len(odd), 0, 20]))] = odd
    return bytes(content)


def bodies(samples):
    return spoilt(values(samples).map(lambda value: json.dumps(value).encode()))


def spoilt_texts(*samples):
    return spoilt(st.sampled_from(samples).map(str.encode)).map(lambda content: content.decode(errors="replace"))


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
