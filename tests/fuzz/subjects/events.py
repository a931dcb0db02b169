"""Fuzz targets for the events of triggers, and for the patterns that pick them."""

import json

from hypothesis import strategies as st

from tests.fuzz.mutating import spoilt, spoilt_texts, texts, values
from tests.fuzz.subjects.target import Target
from threadcrew.domain.messages.inbound import Overheard
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.triggers import posts
from threadcrew.domain.triggers.trigger import Messages
from threadcrew.features.triggers import aws_events
from threadcrew.features.triggers.bodies import FORM, body_of

PATTERNS = (
    "a",
    "很",
    ".",
    "*",
    "+",
    "?",
    "(",
    ")",
    "[",
    "]",
    "|",
    "\\",
    "\\pL",
    "{1000}",
    "(?i)",
    "(?=",
    "\\1",
    "\ud83d",
)
_FORMS = b"payload=%7B%22a%22%3A1%7D", b"a=1&a=%ff&b=", b"caf\xe9", b"\xff+2D0-", b'{"a": "\\ud83d"}'
_TYPES = FORM, "text/plain; charset=utf-7", "a; charset=idna", "a; charset*=b''c", "a; charset=unicode_escape"


def is_heard(pattern, text):
    post = Message("", "1", Address("slack", "T", "C"), Author("U", ""), text, 0, "")
    return posts.is_event(Messages(pattern=pattern), Overheard(post))


def _from_aws(payload):
    """AWS writes the envelope, and a publisher only what is in it."""
    notification = {"TopicArn": "arn:a", "MessageId": "1", "Subject": payload[0], "Message": payload[1]}
    invocations = {"Records": [{"Sns": notification}]}, {"rule": "a", "event": {"id": "1", "detail": payload[2]}}
    return [arrival.body for each in invocations for _, arrival in aws_events._arrivals(each)]


def _can_be_stored(text):
    return text.encode().decode() == text


TARGETS = {
    "event's body": Target(
        lambda given: body_of(*given),
        st.tuples(spoilt(st.sampled_from(_FORMS)), spoilt_texts(*_TYPES)),
        lambda _, body: _can_be_stored(body),
    ),
    "event from AWS": Target(
        _from_aws,
        st.tuples(
            st.sampled_from([None, "Alarm", "\ud83d"]),
            spoilt_texts('{"state": "ALARM"}', "The disk is full."),
            values([{"state": {"value": "ALARM"}, "counts": [1]}]),
        ),
        lambda given, found: (
            all(map(_can_be_stored, found)) and found[0].endswith(given[1]) and json.loads(found[1])["id"] == "1"
        ),
    ),
    "trigger's pattern": Target(
        lambda pattern: (posts.pattern_fault(pattern), is_heard(pattern, "a很" * 20)),
        texts(PATTERNS),
        lambda _, found: found[0] is None or (found[0] and not found[1]),
    ),
}
