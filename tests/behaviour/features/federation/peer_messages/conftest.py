from collections import defaultdict
from functools import partial

import pytest

from tests.behaviour.features.federation.peer_messages.samples import Note
from threadcrew.domain.audit import Audit
from threadcrew.domain.federation.peer_messages import Rejection
from threadcrew.features.federation import message_kinds
from threadcrew.features.federation.arrivals import Kind


@pytest.fixture(autouse=True)
def troubles(monkeypatch):
    """Adds a capability that stores notes. A text that is a key here raises its value, where it arrives or returns."""
    troubles = defaultdict(dict)

    def receive(arrival, note):
        arrival.transaction.note("notes", Audit("heard", arrival.sender.name, reason=note.text[:20]))
        if note.text in troubles["arriving"]:
            raise troubles["arriving"][note.text]

    def undeliverable(failure, note):
        failure.transaction.note("notes", Audit("returned", failure.objection.cause, reason=note.text[:20]))
        if note.text in troubles["returning"]:
            raise troubles["returning"][note.text]

    monkeypatch.setitem(message_kinds._KINDS, Note.kind(), Kind(Note, receive, undeliverable))
    troubles["arriving"]["unwelcome"] = Rejection("not_allowed", "No. " * 500)
    return troubles


def _notes(event, shown, crew):
    return [shown(each) for each in crew.store.audit.of_task("notes") if each.event == event]


@pytest.fixture
def heard():
    return partial(_notes, "heard", lambda event: event.reason)


@pytest.fixture
def returned():
    """Pairs of a text and a cause."""
    return partial(_notes, "returned", lambda event: (event.reason, event.actor))
