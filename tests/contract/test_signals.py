"""What the core relies on from signals, sockets and secrets, held against both engines."""

import json
import uuid

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.fakes.models import Gate
from tests.stack import on_both_engines, until
from threadcrew.domain.messages.posts import Notice, Post
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import HostKeys
from threadcrew.domain.task.effects import (
    Announce,
    Dispatch,
    FlushOutbox,
    HangUp,
    NotifyHost,
    Start,
    StartInWorker,
    Wake,
)
from threadcrew.platforms.web.inbound import address

pytestmark = on_both_engines


def test_a_signal_that_comes_twice_or_for_what_has_gone_does_no_harm(stack):
    stack.model.queue("concierge", gate := Gate())
    said = stack.tell(stack.slack, word := uuid.uuid4().hex)
    assert gate.reached.wait(90)
    store, signals = stack.deployment.store, stack.deployment.signals
    (task,) = (each for each in store.tasks.unfinished() if each.request_id == said.id and each.active)
    for signal in (
        StartInWorker(task.id, task.run),
        Start(task.id, task.run),
        Dispatch(task.id, task.attempts),
        Wake("spent"),
        NotifyHost("gone"),
        HangUp("gone"),
    ):
        signals.send(signal)
    gate.opened.set()
    assert stack.outcome(stack.slack, said) == "done"
    assert (stack.slack.texts(said), [call.request for call in stack.model.calls].count(word)) == (
        [f"concierge answers: {word}"],
        1,
    )


def test_a_flush_signal_has_a_post_delivered_that_no_sweeper_comes_to(stack):
    room, batch = address("owner", uuid.uuid4().hex), stack.deployment.store.batch(0)
    batch.enqueue(Post("1-00-a", "", room, "", Notice(phrase("command.status_none")), created_at=4e9))
    batch.commit()
    stack.deployment.signals.send(FlushOutbox(room.conversation))
    assert until(lambda: not stack.deployment.store.conversations.outbox(room.conversation))


def test_a_socket_gets_what_is_sent_to_it_and_its_end_is_recorded(stack):
    token, accounts = (
        {"authorization": f"Bearer {stack.state.owner_token.read_text().strip()}"},
        stack.deployment.store.accounts,
    )
    url, before = (
        json.loads(stack.request("/api/v1/sockets", token, b"{}")[1])["url"],
        set(accounts.sockets("owner").open),
    )
    with connect(stack.url.replace("http", "ws") + url) as socket:
        (connection,) = (each.connection for each in set(accounts.sockets("owner").open) - before)
        stack.deployment.signals.send(Announce(("gone", connection), "a room", 7))
        until(lambda: json.loads(socket.recv(90)) == {"room": "a room", "version": 7})
        stack.deployment.signals.send(HangUp(connection))
        with pytest.raises(ConnectionClosed):
            until(lambda: not socket.recv(90))
    until(lambda: connection not in [each.connection for each in accounts.sockets("owner").open])


def test_a_secret_is_read_as_it_was_last_written(stack):
    deployment, usual = stack.deployment, stack.secret("HOST_KEYS")
    try:
        stack.owner.write_secret("HOST_KEYS", json.dumps(json.loads(usual) | {"webhooks": {"很": "new"}}))
        deployment.refresh()
        assert deployment.secret_store.host_keys() == HostKeys(json.loads(usual)["tickets"], {"很": "new"})
    finally:
        stack.owner.write_secret("HOST_KEYS", usual)
        deployment.refresh()
