"""A bot has approvers, and is asked where they are not."""

import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.webchat.conftest import Someone
from tests.crews import question
from tests.fakes import discord as discord_fake
from tests.fakes import telegram as telegram_fake
from tests.fakes.models import Use
from tests.fakes.web import WebClient
from threadcrew.console import people

ANN, OMAR = "p00000000aa", "p00000000bb"
CAROL = {"slack": "U0CAROL", "telegram": telegram_fake.PEOPLE["carol"], "discord": discord_fake.PEOPLE["carol"]}


@pytest.fixture
def desk(crew):
    """Someone's own room in the web chat."""
    return lambda name, **account: WebClient(crew.request, crew.sign_up(name, **account), name)


@pytest.fixture
def ask(crew, configure, host):
    def ask(chat, approvers=(ANN,), kind="execute", **where):
        configure({"approvers": list(approvers)})
        host.sync()
        said = crew.tell(chat, "@coder PRIVATE tidying", **where)
        host.ask("rm -r build", kind, reason="PRIVATE reasons")
        return said

    return ask


@pytest.fixture
def carol(chat):
    """Her id. On Telegram she has started the bot, in a chat that is not linked."""
    if chat.name == "telegram":
        chat.open_direct_chat("carol")
    return CAROL[chat.name]


def open_posts(chat):
    return [post for post in chat.posts if post.buttons]


def test_approvers_and_owners_are_asked_in_their_own_rooms_and_every_copy_shows_the_first_word(
    crew, web, host, desk, ask
):
    ann, olga, sam = desk(ANN), desk("olga", owner=True), desk("sam")
    card = question(web, ask(web))
    (anns,), (olgas,) = open_posts(ann), open_posts(olga)
    assert (f"**Who can decide:** {ANN.title()} or an owner." in card.text, sam.posts) == (True, [])
    assert (anns.code, anns.fields["card"], anns.text.startswith("For Alice")) == (["rm -r build"], "approval", True)
    assert ("PRIVATE" in card.text, "PRIVATE" in anns.text + olgas.text) == (True, False)
    crew.press(ann, anns, "Approve")
    crew.press(olga, olgas, "Deny")
    shown = [post for chat in (web, ann, olga) for post in chat.posts if post.code]
    assert [(post.text.endswith(f"Approved by {ANN.title()}."), post.buttons) for post in shown] == [(True, {})] * 3
    assert (host.held[0].verdicts, "PRIVATE" in shown[1].text) == ({1: True}, False)


def test_a_tool_call_in_lambda_is_put_to_them_too_and_a_reply_decides(crew, web, desk, tracker):  # noqa: F811
    ann = desk(ANN)
    crew.configure(mcp={"tracker": tracker.config}, bots={"researcher": {"tools": ["tracker"], "approvers": [ANN]}})
    crew.model.queue("researcher", Use("tracker__close_incident", number=7), "THE-ANSWER")
    said = crew.tell(web, "@researcher tidy up")
    reply = ann.say("approve")
    reply.body |= {"thread": "", "quote": int(open_posts(ann)[0].id)}
    crew.deliver(ann, reply)
    crew.settle()
    assert (tracker.closed, web.texts(said)[-1], open_posts(ann)) == ([7], "THE-ANSWER", [])
    assert not any("THE-ANSWER" in post.text for post in ann.posts)


def test_an_approver_decides_in_their_direct_chat_on_any_platform(crew, web, chat, carol, host, ask):
    said = ask(web, [carol])
    carols, owners = open_posts(chat)
    crew.press(chat, carols, "Approve", "bob")
    assert (carols.place != owners.place, host.held[0].verdicts) == (True, {})
    crew.press(chat, carols, "Approve", "carol")
    assert (host.held[0].verdicts, open_posts(chat), question(web, said)) == ({1: True}, [], None)
    assert ["Approved by Carol" in post.text for post in (carols, owners)] == [True, True]
    assert (chat.ephemeral_messages[-1][0], "Approved" in chat.ephemeral_messages[-1][1]) == ("carol", True)


def test_the_room_is_told_of_an_approver_who_cannot_be_written_to(web, telegram, ask):
    telegram.open_direct_chat("olivia")
    said = ask(web, [CAROL["telegram"]])
    assert ("".join(web.texts(said)).count("has not been asked"), len(open_posts(telegram))) == (1, 1)


@pytest.mark.parametrize(("name", "room"), [("slack", "D0ALICE"), ("telegram", telegram_fake.PEOPLE["alice"])])
def test_an_owner_decides_on_what_a_member_has_asked_in_a_direct_chat(crew, request, configure, host, ask, name, room):
    chat = request.getfixturevalue(name)
    said = ask(chat, room=room)
    (copy,) = (post for post in open_posts(chat) if post.place != said.place)
    crew.press(chat, copy, "Deny", "olivia")
    assert (host.held[0].verdicts, open_posts(chat)) == ({1: False}, [])


def test_an_approver_is_named_as_their_platform_last_named_them(crew, slack, ask):
    crew.tell(slack, "hi", "carol")
    assert "Carol, U0NEW or an owner" in question(slack, ask(slack, ["U0CAROL", "U0NEW"])).text


def test_one_who_is_no_longer_an_approver_cannot_decide_and_their_copy_still_closes(
    crew, web, configure, host, desk, ask
):
    ann, omar = desk(ANN), desk(OMAR)
    ask(web, [ANN, OMAR])
    configure({"approvers": [OMAR]})
    crew.press(ann, *open_posts(ann), "Approve")
    assert host.held[0].verdicts == {}
    crew.press(omar, *open_posts(omar), "Deny")
    assert (host.held[0].verdicts, open_posts(ann)) == ({1: False}, [])


def test_a_removed_approver_cannot_decide_and_is_neither_named_nor_asked_again(crew, web, chat, carol, host, ask):
    said = ask(web, [carol])
    people.remove(crew.deployment, crew.store.accounts.get("alice"), f"{chat.name}:{carol}")
    carols, owners = open_posts(chat)
    crew.press(chat, carols, "Approve", "carol")
    assert host.held[0].verdicts == {}
    crew.press(chat, owners, "Deny", "olivia")
    host.ask("make")
    assert [post.place for post in open_posts(chat)] == [owners.place]
    assert "**Who can decide:** an owner." in question(web, said).text


@pytest.mark.parametrize("ending", ["stop", "expiry"])
def test_a_copy_closes_when_nobody_decides(crew, web, host, desk, ask, ending):
    ann = desk(ANN)
    said = ask(web)
    crew.tell(web, "stop", after=said) if ending == "stop" else crew.wait(
        crew.deployment.settings.limits.approval_s + 60
    )
    assert (len(ann.posts), open_posts(ann)) == (1, [])


def test_nobody_else_is_asked_while_the_author_can_approve_but_publishing_goes_to_the_owners(
    crew, web, host, desk, ask
):
    olga = desk("olga", owner=True)
    card = question(web, ask(web, []))
    assert ("**Who can decide:** Alice or an owner.\n" in card.text, olga.posts) == (True, [])
    crew.press(web, card, "Approve")
    host.ask("git push", "publish")
    crew.press(olga, *open_posts(olga), "Approve")
    assert host.held[0].verdicts == {1: True, 2: True}


def test_an_approver_who_is_in_the_room_gets_no_copy(crew, configure, host, desk):
    ann, omar, alice = desk(ANN), desk(OMAR), api_of(crew, "alice")
    configure({"approvers": [ANN, OMAR]})
    host.sync()
    room = alice.call("POST", "/rooms", json={"client_id": "a", "name": "A", "members": [ANN]})["id"]
    alice.call("POST", f"/rooms/{room}/messages", json={"client_id": "b", "text": "@coder tidy up"})
    crew.settle()
    host.ask()
    assert (len(open_posts(ann)), len(open_posts(omar))) == (0, 1)


@pytest.mark.parametrize(("approvers", "asked"), [([ANN], [ANN]), ([], ["amy"])])
def test_an_approval_in_a_group_mentions_the_members_who_are_to_decide(crew, configure, host, approvers, asked):
    configure({"approvers": approvers})
    host.sync()
    amy, *others = people_here = [Someone(crew, name) for name in ("amy", ANN, "sam")]
    room = amy.group(*others)
    amy.send(room, "@coder tidy up")
    host.ask("rm -r build")
    (decider,) = [each for each in people_here if each.rooms()[room]["mention"]]
    assert [decider.id] == asked
    decider.press(room, decider.card(room, "approval"), "Approve")
    assert decider.rooms()[room]["mention"] is None
