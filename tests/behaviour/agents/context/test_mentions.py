"""Mentions reach a model as names, and an answer pings only the people whom its request named."""

import pytest

from tests.fakes.discord import PEOPLE, PRIVATE, RANDOM, STAFF
from tests.fakes.telegram import GROUP

IDS = {
    "slack": {"bob": "<@U0BOB>", "carol": "<@U0CAROL>", "group": "<!subteam^S0ONCALL>"}
    | {"public": "<#C0TALK>", "private": "<#C0PRIVATE>"},
    "discord": {"bob": f"<@{PEOPLE['bob']}>", "carol": f"<@{PEOPLE['carol']}>", "group": f"<@&{STAFF}>"}
    | {"public": f"<#{RANDOM}>", "private": f"<#{PRIVATE}>"},
}
GROUPS = {"slack": "@oncall", "discord": "@Staff"}

on_both = pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)


def written(chat, text):
    return text.format(**IDS[chat.name])


@on_both
def test_people_groups_and_public_channels_have_names(crew, chat):
    crew.tell(chat, written(chat, "{bob} asked {group} in {public} and {private}"))
    (call,) = crew.model.calls
    assert (call.bot, call.request) == ("concierge", f"@Bob asked {GROUPS[chat.name]} in #talk and #unknown-channel")


@on_both
def test_mentions_have_names_in_history_quotes_and_edits(crew, chat):
    root = chat.say(written(chat, "first {bob}"), "carol", mention=False)
    edited = crew.tell(chat, "second", after=root)
    crew.deliver(chat, chat.edit(edited, written(chat, "edited {carol}")))
    crew.tell(chat, written(chat, "overheard {group}"), "bob", root, mention=False)
    crew.tell(chat, "well?", after=root, quoting=root)
    seen = crew.model.calls[-1].user
    assert seen.count("first @Bob") == 2
    assert "edited @Carol" in seen
    assert f"overheard {GROUPS[chat.name]}" in seen
    assert not any(id_ in seen for id_ in IDS[chat.name].values())


@on_both
def test_an_answer_pings_only_the_people_whom_the_request_named(crew, chat):
    crew.model.reply = written(chat, f"@Bob, {{bob}}, `@Bob`, @Bobby, @Carol, {{carol}} and {GROUPS[chat.name]}")
    quoted = chat.say(written(chat, "by {carol}"), "bob", mention=False)
    crew.tell(chat, written(chat, "tell {bob} and {group}"), after=quoted, quoting=quoted)
    markup, ids = chat.posts[-1].markup, IDS[chat.name]
    assert markup.startswith(f"{ids['bob']}, {ids['bob']}, `@Bob`, @Bobby, @Carol, ")
    assert ids["carol"] not in markup.replace("\\<", "")
    assert markup.endswith(f" and {GROUPS[chat.name]}")
    assert chat.name == "slack" or set(chat.pinged) == {PEOPLE["bob"]}


def test_a_telegram_answer_pings_no_username_that_the_request_lacks(crew, telegram):
    crew.model.reply = "@Bob Ray, @carol_k and @olivia_m"
    bob = {"type": "text_mention", "offset": 5, "length": 7, "user": {"id": 222, "first_name": "Bob"}}
    carol = {"type": "mention", "offset": 17, "length": 8}
    command = {"type": "bot_command", "offset": 0, "length": 4}
    crew.tell(telegram, "/ask Bob Ray and @carol_k", room=GROUP, mention=False, entities=[command, bob, carol])
    assert crew.model.calls[0].request == "@Bob Ray and @carol_k"
    assert telegram.posts[0].markup == '<a href="tg://user?id=222">@Bob Ray</a>, @carol_k and <code>@olivia_m</code>'


def test_a_failed_look_up_or_a_missing_scope_costs_only_the_name(crew, slack):
    slack.scopes.remove("usergroups:read")
    slack.fail("room", "500")
    crew.tell(slack, written(slack, "tell {bob}, {group} and {public}"))
    assert crew.model.calls[0].request == "tell @Bob, @unknown-group and #unknown-channel"


def test_a_native_request_has_names_too(crew, discord):
    crew.deliver(discord, discord.command(written(discord, "ask {bob} knows")))
    crew.settle()
    assert crew.model.calls[0].request == "@Bob knows"
