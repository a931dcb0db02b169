"""Reading Feishu's groups, who may read which, and triggers on what is posted there."""

import pytest

from tests.fakes.feishu.people import MONITOR
from tests.fakes.feishu.samples import CARD
from tests.fakes.feishu.state import DIRECT, GENERAL, PEOPLE, PRIVATE, RANDOM, SHARED, TENANT, TOPICS
from tests.fakes.models import Use
from tests.triggers import outcomes, section
from threadcrew.domain.messages.message import Address
from threadcrew.domain.people.audience import Audience


@pytest.fixture
def lookups(crew, feishu):
    return crew.deployment.lookups(crew.store.installations.get(f"feishu:{TENANT}"))


def talk(crew, feishu, text, after=None, author="bob", **where):
    return crew.tell(feishu, text, author, after, mention=False, **where)


def using(crew, feishu, use, **where):
    crew.clock.now += 2
    crew.model.queue("writer", use, "Done.")
    crew.tell(feishu, "@writer look", **where)
    return crew.model.last("writer").outputs[0]


def watch(crew, **messages):
    where = {"room": f"feishu:{GENERAL}", "as": f"feishu:{PEOPLE['olivia']}", "request": "@writer Explain this."}
    crew.configure(triggers={"ci": section(webhook=None, messages=messages, **where)})


def hear(crew, feishu, *events):
    assert {crew.deliver(feishu, event) for event in events} == {200}
    crew.settle()


@pytest.mark.parametrize("room", [GENERAL, TOPICS])
def test_a_mention_in_a_long_thread_brings_what_was_said_before(crew, feishu, room):
    root = feishu.say("Which venue?", "bob", mention=False, room=room)
    for number in range(60):
        feishu.say(f"idea {number}", "carol", root, mention=False)
    feishu.delete(feishu.say("my password", "bob", root, mention=False))
    feishu.app_says("", after=root, card=CARD)
    feishu.forward("The boathouse is free", after=root)
    feishu.say("elsewhere", "bob", mention=False, room=room)
    crew.tell(feishu, "sum it up", after=root)
    user = crew.model.calls[-1].user
    assert user.index("Which venue?") < user.index("idea 59") < user.index("Disk alert") < user.index("is free")
    assert [word in user for word in ('"Carol"', "recalled", "elsewhere")] == [True, False, False]


@pytest.mark.parametrize("room", [PRIVATE, TOPICS, DIRECT])
def test_a_room_is_read_with_its_threads_and_without_our_notices(crew, feishu, room):
    crew.model.reply = "Noted."
    crew.tell(feishu, "@nobody hello", room=room)
    root = feishu.say("Which venue?", mention=False, room=room)
    feishu.say("The old boathouse", after=feishu.thread_under(root), mention=False)
    read = using(crew, feishu, Use("read_room"), room=room)
    assert read.index("A thread") < read.index("Which venue?") < read.index("The old boathouse")
    assert ('from="Alice"' in read, read.count("Which venue?"), feishu.posts[0].text in read) == (True, 1, False)


def test_no_other_group_is_read_since_even_a_public_one_may_hide_its_history(crew, feishu):
    talk(crew, feishu, "the venue is the boathouse")
    talk(crew, feishu, "the venue is a secret", room=RANDOM)
    uses = Use("search_messages", words="venue"), Use("read_room", room="general"), Use("read_room", room="random")
    read = [using(crew, feishu, use) for use in uses]
    assert [("boathouse" in each, "secret" in each) for each in read] == [(True, False), (True, False), (False, False)]


@pytest.mark.parametrize("room", [PRIVATE, TOPICS])
def test_a_group_is_read_only_back_to_its_last_newcomer_and_says_so(crew, feishu, room):
    earlier_join = feishu.join("carol", room)
    old = feishu.say("the salaries are secret", "bob", mention=False, room=room)
    hear(crew, feishu, feishu.join("alice", room), earlier_join)
    feishu.say("a secret in an old thread", "bob", old, mention=False)
    feishu.say("the venue is no secret", "bob", mention=False, room=room)
    for use in (Use("read_room"), Use("search_messages", words="secret")):
        read = using(crew, feishu, use, room=room)
        assert [word in read for word in ("venue", "salaries", "old thread", "joined")] == [True, False, False, True]
        assert "joined" in feishu.posts[-1].text


def test_nothing_is_said_of_a_newcomer_who_joined_before_the_time_that_is_read(crew, feishu):
    feishu.say("long ago", "bob", mention=False)
    hear(crew, feishu, feishu.join("alice", GENERAL))
    crew.clock.now += 60 * 86400
    feishu.say("lately", "bob", mention=False)
    read = using(crew, feishu, Use("read_room"))
    assert ("lately" in read, "joined" in read) == (True, False)


def test_a_thread_from_before_a_newcomer_is_read_within_itself(crew, feishu):
    root = feishu.say("The venue is the boathouse", "bob", mention=False)
    hear(crew, feishu, feishu.join("carol", GENERAL))
    crew.tell(feishu, "where?", after=root)
    assert "boathouse" in crew.model.calls[-1].user


@pytest.mark.parametrize(
    ("settings", "privacy"),
    [
        ({}, "public"),
        ({"membership_approval": "approval_required"}, "private"),
        ({"restricted_mode_setting": {"status": True}}, "private"),
        ({"external": True}, "private"),
    ],
)
def test_a_public_group_counts_as_private_if_it_is_guarded(feishu, lookups, settings, privacy):
    feishu.chat_settings[GENERAL] = settings
    assert lookups.privacy(Address("feishu", TENANT, GENERAL)) == privacy


@pytest.mark.parametrize(("name", "has_outsiders"), [("alice", False), ("stranger", True)])
def test_an_outsiders_direct_chat_has_an_outsider(lookups, name, has_outsiders):
    audience = Audience(Address("feishu", TENANT, f"@{PEOPLE[name]}"))
    assert lookups.with_members(audience).has_outsiders == has_outsiders


def test_an_external_groups_earlier_messages_are_not_fetched(crew, feishu):
    feishu.say("from before the stranger joined", "bob", mention=False, room=SHARED)
    assert "before the stranger" not in using(crew, feishu, Use("read_room"), room=SHARED)


def test_an_apps_card_sets_off_a_trigger_once_and_is_answered_in_its_thread(crew, feishu):
    watch(crew, **{"from": [MONITOR], "matching": "(?i)disk alert"})
    alert = feishu.app_says("", card=CARD)
    hear(crew, feishu, alert, alert, feishu.app_says("Disk alert", "cli_another"), feishu.app_says("All is well"))
    assert (outcomes(crew), len(feishu.texts(alert))) == (["task", "duplicate"], 1)
    assert "db-3" in crew.model.last("writer").user


def test_an_app_that_answers_us_sets_off_nothing_more(crew, feishu):
    watch(crew, **{"from": [MONITOR]})
    hear(crew, feishu, alert := feishu.app_says("Disk alert"))
    hear(crew, feishu, feishu.app_says("Thanks, <@bot>", after=alert), feishu.app_says("Yes", quoting=feishu.posts[-1]))
    assert len(crew.model.calls) == 1


def test_a_persons_post_that_fits_a_pattern_sets_off_a_trigger(crew, feishu):
    watch(crew, matching="(?i)outage")
    said = talk(crew, feishu, "An outage, <@carol>")
    talk(crew, feishu, "An outage", room=RANDOM)
    assert (outcomes(crew), len(feishu.texts(said))) == (["task"], 1)
    assert "An outage, @Carol" in crew.model.last("writer").user


@pytest.mark.parametrize("emoji", ["THINKING", "thinking"])
def test_a_persons_emoji_sets_off_a_trigger_in_the_marked_messages_thread(crew, feishu, emoji):
    watch(crew, emoji=emoji)
    root = feishu.say("Which venue?", "bob", mention=False)
    reply = feishu.say("The boathouse", "carol", root, mention=False)
    hear(crew, feishu, feishu.react(reply, "THINKING", "bot"), feishu.react(reply, "OK"))
    hear(crew, feishu, feishu.react(feishu.say("x", mention=False, room=RANDOM), "THINKING"))
    assert outcomes(crew) == []
    hear(crew, feishu, feishu.react(reply, "THINKING"))
    assert (outcomes(crew), len(feishu.texts(root))) == (["task"], 1)
    assert "The boathouse" in crew.model.last("writer").user
