"""Reading Feishu's groups, who may read which, and triggers on what is posted there."""

import pytest

from tests.fakes.feishu.people import MONITOR
from tests.fakes.feishu.samples import CARD
from tests.fakes.feishu.state import DIRECT, GENERAL, PEOPLE, PRIVATE, RANDOM, SHARED, TOPICS
from tests.fakes.models import Use
from tests.triggers import outcomes, section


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


def test_a_search_covers_public_groups_and_no_private_one(crew, feishu):
    talk(crew, feishu, "the venue is the boathouse", talk(crew, feishu, "news", room=RANDOM))
    for room in (PRIVATE, SHARED):
        talk(crew, feishu, "the venue is a secret", room=room)
    found = using(crew, feishu, Use("search_messages", words="venue"))
    assert ("boathouse" in found, "secret" in found) == (True, False)


@pytest.mark.parametrize(
    ("asked_in", "settings"),
    [
        (SHARED, {}),
        (GENERAL, {"membership_approval": "approval_required"}),
        (GENERAL, {"restricted_mode_setting": {"status": True}}),
        (GENERAL, {"external": True}),
    ],
)
def test_a_public_group_is_not_read_for_outsiders_nor_if_it_is_guarded(crew, feishu, asked_in, settings):
    talk(crew, feishu, "the venue is the boathouse", room=RANDOM)
    assert "boathouse" in using(crew, feishu, Use("read_room", room="random"), room=PRIVATE)
    feishu.chat_settings[RANDOM] = settings
    assert "boathouse" not in using(crew, feishu, Use("read_room", room="random"), room=asked_in)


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
