"""The frames of Feishu's long connection, as the listener decodes and joins them."""

from hypothesis import strategies as st

from tests.fuzz.mutating import spoilt
from threadcrew_infra.listeners.feishu.frames import DATA, Frame, Pieces

_IDS = (1, 7), (2, 2**63), (3, 33554678), (9, b"log")
_HEADERS = {"type": "event", "message_id": "a", "sum": "2"}
_FRAMES = [Frame.ping(5), *(Frame(DATA, _HEADERS | {"seq": seq}, b'{"a": 1}', _IDS) for seq in "01")]
CONTENTS = st.lists(spoilt(st.sampled_from([each.encode() for each in _FRAMES])), min_size=1, max_size=3)


def read(contents):
    pieces = Pieces()
    return [(frame, pieces.join(frame)) for frame in map(Frame.decode, contents)]


def can_be_acknowledged(contents, taken):
    sent = sum(map(len, contents))
    return all(Frame.decode(frame.encode()) == frame and len(event or b"") <= sent for frame, event in taken)
