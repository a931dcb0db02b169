"""Guarantees 1 and 2: stored before acknowledged, and once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fakes.chat import Sent
from threadcrew.domain.messages.message import Quote
from threadcrew.intake import webhooks
from threadcrew.store import Conflict


def fail_with(error, times=1):
    remaining = [error] * times

    def hook(_writes):
        if remaining:
            raise remaining.pop()

    return hook


def test_one_transaction_stores_the_message_and_its_envelope_before_the_acknowledgement(crew, slack):
    transactions = []
    crew.table.after_write = transactions.append
    file = Sent("notes.txt", b"-" * 34)
    shared = {
        "is_share": True,
        "text": "the budget is fixed",
        "author_name": "Bob",
        "channel_id": "C0OTHER",
        "ts": "1.0",
    }
    said = slack.say("@writer sum it up", files=[file], attachments=[shared], subtype="file_share")

    assert crew.deliver(slack, said) == 200

    assert len(transactions) == 1
    envelope = crew.store.tasks.envelope(crew.task(said).id)
    message = envelope.message
    assert (envelope.target, envelope.route) == (("writer",), "named")
    assert (message.text, message.author.name, message.sent_at) == ("@writer sum it up", "Alice", float(said.id))
    assert message.quote == Quote("the budget is fixed", "Bob", is_forward=True)
    assert [(file.name, file.media_type, file.size) for file in message.attachments] == [
        ("notes.txt", "text/plain", 34)
    ]
    assert message.address.conversation == f"slack:T0TEST:C0GENERAL:{said.id}"


def test_a_storage_fault_gives_503_and_the_retry_is_answered(crew, platform):
    said = platform.say("hello")
    crew.table.before_write = fail_with(OSError("the table is down"))
    assert crew.deliver(platform, said) == 503
    assert crew.signals == []
    assert crew.deliver(platform, said) == 200
    crew.settle()
    assert len(platform.texts(said)) == 1


def test_a_write_whose_response_is_lost_is_answered_once_on_the_retry(crew, platform):
    said = platform.say("hello")
    crew.table.after_write = fail_with(TimeoutError())
    assert [crew.deliver(platform, said), crew.deliver(platform, said)] == [503, 200]
    crew.settle()
    assert len(platform.texts(said)) == 1


def test_a_write_that_takes_too_long_gives_503(crew, chat, monkeypatch):
    monkeypatch.setattr(webhooks, "STORE_WITHIN_S", 0.05)
    release, landed = threading.Event(), threading.Event()
    crew.table.before_write, crew.table.after_write = lambda _: release.wait(30), lambda _: landed.set()
    said = chat.say("hello")
    assert crew.deliver(chat, said) == 503

    monkeypatch.undo()
    release.set()
    assert landed.wait(30)
    assert crew.deliver(chat, said) == 200
    crew.settle()
    assert len(chat.texts(said)) == 1


def test_a_transaction_conflict_is_retried_and_never_taken_for_a_duplicate(crew, platform):
    crew.table.before_write = fail_with(Conflict(), times=3)
    assert len(platform.texts(crew.tell(platform, "hello"))) == 1


def test_a_start_that_fails_after_the_commit_is_acknowledged_and_the_sweeper_makes_up_for_it(crew, chat, monkeypatch):
    said = chat.say("hello")
    with monkeypatch.context() as broken:
        broken.setattr(crew, "send", fail_with(OSError("Step Functions is down"), times=2))
        assert crew.deliver(chat, said) == 200
    crew.wait(100)
    assert chat.texts(said) == ["concierge answers: hello"]


def test_a_storm_of_simultaneous_deliveries_makes_one_task(crew, chat):
    said = chat.say("hello")
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda _: crew.deliver(chat, said), range(24))) == {200}
    crew.settle()
    assert len(crew.model.calls) == len(chat.posts) == 1


def test_a_delivery_that_is_overtaken_between_its_read_and_its_write_is_a_duplicate(crew, slack):
    said, statuses = slack.say("hello"), []

    def overtake(_writes):
        crew.table.before_write = lambda _: None
        statuses.append(crew.deliver(slack, said))

    crew.table.before_write = overtake
    assert (crew.deliver(slack, said), statuses) == (200, [200])
    crew.settle()
    assert len(slack.texts(said)) == 1
    assert [event.event for event in crew.store.audit.of_task(crew.task(said).id)].count("duplicate") == 1


def test_a_redelivered_refusal_or_command_is_answered_once(crew, chat):
    for text in ("@nobody hello", "status"):
        said = crew.tell(chat, text)
        crew.deliver(chat, said)
        crew.settle()
        assert len(chat.texts(said)) == 1


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"not json",
        b"\xff\xfe",
        b"[]",
        b'{"type": "event_callback", "event": {"type": "app_mention"}, "message": {"chat": 5}}',
        b'{"type": "x", "event": {"a": ' + b"[" * 100_000 + b'}, "message": ' + b'{"reply_to_message":' * 20_000,
    ],
    ids=["empty", "text", "binary", "list", "wrong shape", "deep"],
)
def test_a_signed_but_unusable_body_gives_200_and_a_log_line(crew, chat, body, caplog):
    assert crew.deliver(chat, body) == 200
    assert crew.signals == []
    assert "unusable body" in caplog.text


def test_a_platform_that_is_not_configured_takes_nothing(crew):
    assert crew.request("/telegram/webhook", {"x-telegram-bot-api-secret-token": ""}, b"{}")[0] == 404


def test_a_message_past_the_longest_is_refused_in_words(crew, slack):
    (text,) = slack.texts(crew.tell(slack, "x" * 40_001))
    assert "40,000 characters" in text
    assert not crew.model.calls


def test_a_bare_mention_gets_help_and_no_model_call(crew, chat):
    (text,) = chat.texts(crew.tell(chat, ""))
    assert "What would you like done?" in text
    assert not crew.model.calls
