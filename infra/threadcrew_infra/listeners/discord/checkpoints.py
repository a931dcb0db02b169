"""Decides when Discord's listener has received everything so far, and so can store a checkpoint."""

import msgspec

from threadcrew.domain.record import Record
from threadcrew_infra.listeners import catch_up_rules

_HELLO, _HEARTBEAT_ACK = 10, 11


class _Frame(Record, frozen=True):
    op: int
    t: str | None = None


class Checkpoints:
    """Frames arrive in order, so a heartbeat's acknowledgement proves that all earlier events have arrived."""

    def __init__(self) -> None:
        self._has_session = False
        self._last_at = 0.0

    def is_due(self, frame: str, now: float) -> bool:
        try:
            sent = msgspec.json.decode(frame.encode(errors="replace"), type=_Frame)
        except msgspec.DecodeError:
            return False
        if sent.op == _HELLO or sent.t in ("READY", "RESUMED"):
            self._has_session = sent.op != _HELLO
        is_due = sent.t == "READY" or (
            self._has_session and sent.op == _HEARTBEAT_ACK and now >= self._last_at + catch_up_rules.CHECKPOINT_EVERY_S
        )
        self._last_at = now if is_due else self._last_at
        return is_due
