"""What shared code does with the contract's optional parts. Slack's adapters are given each part in turn."""

from unittest.mock import Mock

import pytest

from tests.behaviour.cast import is_stored, take
from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.triggers.test_messages import ALERT, answers, talk, watch
from tests.crews import planned, question, will_plan
from tests.downloads import GET, behind, links_in
from tests.fakes.slack import TEAM
from tests.triggers import section
from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.messages.message import Quote
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.task import effects
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import Outbound, Refused, Sent
from threadcrew.platforms.events import Amended
from threadcrew.platforms.http import Unavailable
from threadcrew.platforms.slack.inbound import SlackInbound
from threadcrew.platforms.slack.lookups import SlackLookups
from threadcrew.platforms.slack.outbound import SlackOutbound

UNREAD, QUOTED = Quote("[unreadable: message]"), "the barge leaves at noon"
WITH_FILE = 'Here.\n<attach name="prices.csv">\npear,3\n</attach>'


@pytest.fixture
def give(monkeypatch):
    def give(adapter, name, *outcomes):
        """Gives an adapter a method, which has these outcomes in turn and then repeats the last."""
        left = list(outcomes)

        def method(*arguments):
            outcome = left.pop(0) if len(left) > 1 else left[0]
            if isinstance(outcome, Exception):
                raise outcome
            return outcome(*arguments) if callable(outcome) else outcome

        monkeypatch.setattr(adapter, name, mock := Mock(side_effect=method))
        return mock

    return give


@pytest.fixture
def partial_events(monkeypatch):
    """Messages lack what they quote, reactions their room, and deletions their thread and time."""
    read = SlackInbound.read

    def partly(inbound, body):
        match event := read(inbound, body):
            case InboundMessage(message) if "this" in message.text:
                return event.replace(message=message.replace(quote=UNREAD), is_partial=True)
            case Overheard(message) if event.emoji:
                return event.replace(message=message.replace(address=message.address.replace(room="")), is_partial=True)
            case Amended(address):
                return event.replace(address=address.replace(thread=""), sent_at=0, is_partial=True)
        return event

    monkeypatch.setattr(SlackInbound, "read", partly)


def with_quote(message, _within_s):
    return message.replace(quote=Quote(QUOTED, "Bob", is_forward=True))


def test_a_partial_request_is_completed_after_its_acknowledgement_and_answered_once(crew, slack, give, partial_events):
    complete, said = give(SlackLookups, "complete", with_quote), slack.say("translate this")
    assert (crew.deliver(slack, said), crew.deliver(slack, said), complete.call_count) == (200, 200, 0)
    crew.settle()
    take(crew, slack, said)
    (call,) = crew.model.calls
    assert (QUOTED in call.user, "unreadable" in call.user, len(slack.posts)) == (True, False, 1)


def test_a_later_message_waits_behind_a_partial_one_and_stop_does_not(crew, slack, give, partial_events):
    give(SlackLookups, "complete", with_quote)
    first = crew.tell(slack, "translate this", hold=effects.RetryDeferred)
    crew.tell(slack, "and shorten it", after=first, hold=effects.RetryDeferred)
    assert crew.model.calls == []
    crew.tell(slack, "stop", after=first, hold=effects.RetryDeferred)
    crew.wait(60)
    assert (crew.store.deferred.all(), crew.model.calls) == ([], [])


def test_the_author_is_told_while_a_request_cannot_be_completed(crew, slack, give, partial_events):
    give(SlackLookups, "complete", Unavailable())
    said = crew.tell(slack, "translate this")
    crew.wait(60)
    assert (crew.model.calls, "all that your message holds" in slack.texts(said)[0]) == ([], True)
    give(SlackLookups, "complete", with_quote)
    crew.wait(120)
    assert QUOTED in crew.model.calls[0].user


def test_what_the_platform_refuses_to_complete_is_answered_with_a_note(crew, slack, give, partial_events):
    give(SlackLookups, "complete", Refused("no_permission"))
    crew.model.reply = "I see no text."
    (answer,) = slack.texts(crew.tell(slack, "translate this"))
    assert "unreadable" in crew.model.calls[0].user
    assert "message" in answer.removeprefix("I see no text.")


def test_partial_history_is_completed_before_its_acknowledgement_if_it_is_kept(crew, slack, give, partial_events):
    complete = give(SlackLookups, "complete", Unavailable(), with_quote)
    take(crew, slack, talk(slack, "look at this"))
    assert complete.call_count == 0
    aside = slack.say("look at this", "bob", crew.tell(slack, "hello"), mention=False)
    assert (crew.deliver(slack, aside), is_stored(crew, "look at this")) == (503, False)
    assert (crew.deliver(slack, aside), is_stored(crew, QUOTED)) == (200, True)


def test_a_reaction_without_a_room_is_placed_only_if_some_room_is_watched(crew, slack, give, partial_events):
    def placed(heard, _within_s):
        return heard.replace(message=heard.message.replace(address=heard.message.address.replace(room="C0GENERAL")))

    complete, said = give(SlackLookups, "complete_overheard", placed), talk(slack, ALERT)
    take(crew, slack, slack.react(said, "eyes"))
    assert complete.call_count == 0
    crew.model.reply = "noted"
    watch(crew, slack, emoji=True)
    take(crew, slack, slack.react(said, "eyes"))
    assert answers(slack, said) == ["noted"]


def test_a_deletion_with_only_a_room_and_an_id_erases_a_request_and_history(crew, slack, give, partial_events):
    said = crew.tell(slack, "@writer about quinces")
    crew.model.reply = "noted"
    request = crew.tell(slack, "about medlars", after=said)
    aside = crew.tell(slack, "about sloes", "bob", said, mention=False)

    def placed(event, _within_s):
        return event.replace(address=event.address.replace(thread=said.id), sent_at=float(aside.id))

    complete = give(SlackLookups, "complete_amended", Unavailable(), placed)
    take(crew, slack, slack.delete(request))
    assert (complete.call_count, is_stored(crew, "medlars"), is_stored(crew, "sloes")) == (0, False, True)
    assert [crew.deliver(slack, slack.delete(aside)) for _ in range(2)] == [503, 200]
    assert not is_stored(crew, "sloes")


def test_a_request_that_cannot_be_verified_just_now_gets_503(crew, slack, give):
    give(SlackInbound, "is_authentic", Unavailable(), True)
    said = slack.say("hello")
    assert [crew.deliver(slack, said), crew.deliver(slack, said)] == [503, 200]


def test_ignored_and_malformed_events_get_the_platforms_own_reply(crew, slack, give):
    give(SlackInbound, "acknowledge_other", "{}")
    bodies = slack.event(type="pin_added"), b"{", {"type": "url_verification", "challenge": "quince"}
    assert [crew.request(*slack.webhook(body)) for body in bodies] == [(200, "{}"), (200, "{}"), (200, "quince")]


def test_notes_are_kept_for_linked_installations_and_those_of_messages_expire(crew, slack, give):
    crew.configure(retention={"messages_days": 2})
    kept = [Note(TEAM, "service", "amer"), Note(TEAM, "m1", "thread", is_of_message=True), Note("T0ELSE", "m1", "x")]
    give(SlackInbound, "notes", kept)
    notes = crew.deployment.notes("slack")
    take(crew, slack, slack.event(type="pin_added"))
    assert [notes.get(each.installation, each.name) for each in kept] == ["amer", "thread", ""]
    crew.clock.now += 3 * 24 * 3600
    crew.wait(600)
    assert [notes.get(each.installation, each.name) for each in kept] == ["amer", "", ""]


def test_a_typed_answer_is_compared_with_the_order_that_came_with_the_question(crew, slack, give, monkeypatch):
    send = SlackOutbound.send
    monkeypatch.setattr(SlackOutbound, "send", lambda *given: Sent(id_ := send(*given), id_.zfill(20)))
    give(SlackOutbound, "order", "~ later than any message")
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(slack, "the prices")
    assert question(slack, said).buttons
    crew.tell(slack, "yes", after=said)
    assert "researcher" in crew.model.bots


def test_a_private_message_goes_to_the_direct_chat_where_the_room_cannot_show_it(crew, slack, monkeypatch):
    monkeypatch.setattr(SlackOutbound, "send_ephemeral", Outbound.send_ephemeral)
    take(crew, slack, slack.command("status"))
    assert ([post.place.room for post in slack.posts], slack.ephemeral_messages) == (["D0ALICE"], [])
    assert crew.unfinished() == []


def test_the_room_is_told_of_a_private_message_that_is_refused(crew, slack, monkeypatch):
    def refuse(*_):
        raise Refused("expired")

    monkeypatch.setattr(SlackOutbound, "send_ephemeral", refuse)
    take(crew, slack, slack.command("status"))
    assert [post.text.partition(".")[0] for post in slack.posts] == ["A private reply could not be shown"]


def test_a_room_that_takes_no_file_gets_a_button_and_a_long_answer_in_full(crew, slack, give):
    give(SlackOutbound, "can_upload", False)
    crew.model.reply = WITH_FILE
    crew.tell(slack, "the prices")
    assert list(slack.posts[-1].buttons) == [GET]
    crew.model.reply = "\n\n".join(["word " * 600] * 9)
    said = crew.tell(slack, "an essay")
    assert (slack.files, "".join(slack.texts(said)).count("word")) == ([], 5400)
    assert slack.texts(said)[0].startswith("word")


@pytest.mark.parametrize("failure", [None, Refused("expired"), Unavailable()], ids=["taken", "refused", "failing"])
def test_a_file_that_a_person_accepts_is_handed_over_or_else_linked(crew, slack, give, monkeypatch, failure):
    monkeypatch.setitem(PLATFORMS, "slack", PLATFORMS["slack"].replace(uploads_on_consent=True))
    upload, handed = give(SlackOutbound, "upload", Refused("only_with_consent")), []
    give(SlackOutbound, "hand_over", failure or (lambda _post, _press, file: handed.append(file.content.read())))
    crew.model.reply = WITH_FILE
    crew.tell(slack, "the prices")
    crew.press(slack, slack.posts[-1], GET, value=upload.call_args.args[1].button)
    crew.wait(240)
    linked = [behind(crew, link) for link in links_in(text for _, text in slack.ephemeral_messages)]
    assert (handed, linked) == (([], [b"pear,3\n"]) if failure else ([b"pear,3\n"], []))


def test_a_room_whose_id_has_a_dot_and_an_at_sign_can_be_named(crew, slack):
    room, owner = "Ab-3_x@thread.tacv2", api_of(crew, "olivia", owner=True)
    crew.configure(
        bots={"writer": {"instructions": "Write.", "rooms": [room]}},
        limits={"room_monthly_dollars": {room: 5}},
        triggers={"ci": section(room=f"slack:{room}", **{"as": "slack:U0OLIVIA"})},
    )
    assert crew.store.triggers.get("ci").address.room == room
    assert crew.deployment.settings.limits.room_monthly_dollars == {room: 5}
    assert owner.call("GET", "/bots/writer/memories", params={"room": f"slack:{TEAM}:{room}"})["memories"] == []
