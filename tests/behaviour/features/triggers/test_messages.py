"""Triggers on apps' posts, on people's posts and on emoji."""

import pytest
from pydantic import ValidationError

from tests.behaviour.cast import OTHER_ROOM, ROOM, id_of
from tests.behaviour.console.api_client import api_of
from tests.fakes import discord as discords
from tests.fakes import slack as slacks
from tests.fakes import telegram as telegrams
from tests.fakes.chat import Place, Sent
from tests.fakes.feishu.people import MONITOR
from tests.fakes.feishu.state import APP
from tests.fakes.web import WebClient
from tests.simulation import URL
from tests.triggers import outcomes, section
from threadcrew.domain.task.effects import Dispatch, RunTrigger
from threadcrew.domain.triggers import posts
from threadcrew.domain.triggers.trigger import Messages
from threadcrew.features.triggers import operations
from threadcrew.tasks.commits import commit
from threadcrew_infra.platforms import applied_setups

ALERT, REQUEST = "ledger-db-3 is at 97%", "Explain this."
APPS = {"slack": slacks.MONITOR, "telegram": telegrams.MONITOR, "discord": discords.MONITOR, "feishu": MONITOR}
EMOJI = {"slack": "eyes", "telegram": "👀", "discord": "👀", "feishu": "OnIt", "teams": "1f440_eyes"}
"""Our own status, too."""


def on_messages(chat, messages, **changes):
    where = {"room": f"{chat.name}:{ROOM[chat.name]}", "as": f"{chat.name}:{id_of(chat, 'olivia')}"}
    return section(**{"webhook": None, "messages": messages, "request": f"@writer {REQUEST}"} | where | changes)


def watch(crew, chat, *, apps=False, emoji=False, when="", **messages):
    messages |= ({"from": [APPS[chat.name]]} if apps else {}) | ({"emoji": EMOJI[chat.name]} if emoji else {})
    crew.configure(triggers={"ci": on_messages(chat, messages, when=when)})


def hear(crew, chat, *events, hold=()):
    for event in events:
        assert crew.deliver(chat, event) == 200
        crew.settle(hold)
    return events[0]


def talk(chat, text, author="bob", **more):
    """A person's post in the room itself, with no mention."""
    return chat.say(text, author, mention=False, **more, **({"thread": False} if chat.name == "discord" else {}))


def answers(chat, said):
    """Our posts in the thread of a message."""
    place = Place(said.place.room, said.place.thread or said.id)
    return [post.text for post in chat.posts if post.place == place]


def only_task(crew):
    (id_,) = {event.task for event in crew.store.events.since("ci", 0) if event.task}
    return crew.store.tasks.get(id_)


def reasons(crew):
    return [event.reason for event in crew.store.events.since("ci", 0) if event.outcome == "refused"]


@pytest.fixture(autouse=True)
def brief(crew):
    crew.model.reply = "noted"


def test_an_apps_post_is_answered_once_in_its_thread_as_the_triggers_person(crew, chat):
    watch(crew, chat, apps=True)
    alert = chat.app_says(ALERT)
    hear(crew, chat, alert, alert)
    crew.wait(5)
    assert (answers(chat, alert), len(chat.posts), chat.statuses(alert)[-1]) == (["noted"], 1, "done")
    (call,) = crew.model.calls
    assert (call.user.count(ALERT), call.user.count(REQUEST)) == (1, 1)
    assert only_task(crew).author.id == id_of(chat, "olivia")


@pytest.mark.parametrize("words", ["stop", "@editor forget me"])
def test_an_apps_words_are_no_command_and_pick_no_bot(crew, chat, words):
    watch(crew, chat, apps=True)
    asked = crew.tell(chat, "@writer a poem", author="olivia", hold=Dispatch)
    hear(crew, chat, chat.app_says(words, after=asked), hold=Dispatch)
    crew.wait(5)
    assert (crew.task(asked).state, only_task(crew).state, only_task(crew).bots) == ("done", "done", ("writer",))


def test_other_apps_people_other_rooms_and_our_own_posts_set_nothing_off(crew, chat):
    ours = {"slack": slacks.BOT, "telegram": str(telegrams.BOT), "discord": discords.BOT, "feishu": APP}[chat.name]
    crew.configure(triggers={"ci": on_messages(chat, {"from": [APPS[chat.name], ours]})})
    own = chat.app_says(ALERT, ours)
    own.body.get("event", {})["user"] = slacks.BOT
    others = chat.app_says(ALERT, APPS[chat.name][:-1] + "7"), chat.app_says(ALERT, room=OTHER_ROOM[chat.name])
    hear(crew, chat, own, *others, talk(chat, ALERT))
    assert (outcomes(crew), chat.posts) == ([], [])


def test_a_pattern_and_a_filter_choose_among_an_apps_posts(crew, chat):
    watch(crew, chat, apps=True, matching=r"\d+%", when="!contains(text, 'staging')")
    hear(crew, chat, *map(chat.app_says, ("all is well", "staging is at 99%", ALERT)))
    assert outcomes(crew) == ["filtered", "task"]


def test_a_slack_bot_that_mentions_us_is_answered_once_if_it_is_named(crew, slack):
    watch(crew, slack, apps=True)
    mention = slack.say(ALERT, "cibot", bot_id=slacks.MONITOR)
    hear(crew, slack, mention, mention.body | {"event": mention.body["event"] | {"type": "message"}})
    assert (answers(slack, mention), only_task(crew).author.id) == (["noted"], "U0OLIVIA")


def test_a_post_that_slack_gives_two_timestamps_is_answered_once(crew, slack):
    watch(crew, slack, matching="97")
    hear(crew, slack, *(talk(slack, ALERT, client_msg_id="one") for _ in range(2)))
    assert len(slack.posts) == 1


def test_an_app_that_answers_our_answer_does_not_keep_us_going(crew, chat):
    watch(crew, chat, apps=True)
    hear(crew, chat, chat.app_says(ALERT))
    crew.wait(5)
    quoting = {"quoting": chat.posts[0]} if chat.name == "telegram" else {}
    hear(crew, chat, chat.app_says("thanks, and now?", after=chat.posts[0], **quoting))
    assert (len(crew.model.calls), reasons(crew)) == (1, ["reason.post_answers_us"])


def test_each_alert_in_a_telegram_topic_is_answered_by_a_reply(crew, telegram):
    watch(crew, telegram, apps=True)
    first = hear(crew, telegram, telegram.app_says(ALERT))
    second = hear(crew, telegram, telegram.app_says("and another", after=first))
    for said, post in zip((first, second), telegram.posts, strict=True):
        assert said.id in str(post.fields["reply_parameters"])


def test_without_the_right_to_make_threads_discord_gets_a_reply(crew, discord):
    watch(crew, discord, apps=True)
    discord.denied = discords.CREATE_THREADS
    alert = hear(crew, discord, discord.app_says(ALERT))
    assert discord.texts(alert) == ["noted"]


def test_two_triggers_on_one_post_each_make_their_request(crew, slack):
    apps = {"from": [slacks.MONITOR]}
    crew.configure(
        triggers={"ci": on_messages(slack, apps), "log": on_messages(slack, apps, request="@editor Log it.")}
    )
    alert = slack.app_says(ALERT)
    hear(crew, slack, alert, alert)
    assert answers(slack, alert) == ["noted", "noted"]


def test_a_persons_post_that_matches_runs_once_as_its_author(crew, chat):
    watch(crew, chat, matching=r"(?i)\bINC-\d+")
    said = talk(chat, "is inc-12 over?", files=[Sent("log.txt", b"the disk is full")])
    hear(crew, chat, said, said, talk(chat, "zinc-12"), chat.app_says("INC-13"))
    crew.wait(5)
    assert (answers(chat, said), len(chat.posts), only_task(crew).author.id) == (["noted"], 1, id_of(chat, "bob"))
    assert all(words in crew.model.last("writer").user for words in ("is inc-12 over?", "the disk is full", "Bob"))


def test_in_the_web_chat_a_post_that_matches_is_answered_in_its_room(crew):
    owner = api_of(crew, "olivia", owner=True)
    room = owner.call("POST", "/rooms", json={"client_id": "one", "name": "Ops", "members": ["alice"]})["id"]
    where = {"room": f"web:{room}", "as": "web:olivia"}
    crew.configure(triggers={"ci": section(webhook=None, messages={"matching": "INC"}, **where)})
    alice = WebClient(crew.request, room=room)
    said = alice.say("is INC-12 over?")
    hear(crew, alice, said, said, alice.say("good morning"))
    assert (alice.texts(said), len(crew.model.calls), only_task(crew).author.id) == (["noted"], 1, "alice")


def test_a_post_that_matches_and_mentions_us_is_only_its_authors_request(crew, chat):
    watch(crew, chat, matching="INC")
    said = crew.tell(chat, "@editor tidy up INC-12")
    crew.wait(5)
    assert (crew.task(said).bots, len(crew.model.calls), outcomes(crew)) == (("editor",), 1, [])


def test_a_person_who_may_not_ask_is_refused_and_the_trigger_goes_on(crew, slack):
    watch(crew, slack, matching="INC")
    slack.users["carol"] = {"is_restricted": True}
    hear(crew, slack, talk(slack, "INC-1", "carol"), talk(slack, "INC-2"))
    assert (outcomes(crew), len(slack.posts)) == (["refused", "task"], 1)


def test_a_persons_posts_count_against_their_rate_limit(crew, slack):
    crew.configure(limits={"requests_per_author_per_minute": 2})
    watch(crew, slack, matching="INC")
    hear(crew, slack, *(talk(slack, f"INC-{number}") for number in range(3)))
    assert (len(crew.model.calls), reasons(crew)) == (2, ["reason.asker_over_rate"])


def test_talk_under_an_answered_post_is_not_for_us_and_a_later_mention_sees_it(crew, slack):
    watch(crew, slack, matching="INC")
    root = hear(crew, slack, talk(slack, "good morning"))
    hear(crew, slack, talk(slack, "INC-1 again", after=root))
    hear(crew, slack, *(talk(slack, words, "carol", after=root) for words in ("it was the cache", "I am sure")))
    assert len(crew.model.calls) == 1
    crew.tell(slack, "@editor sum up", after=root)
    assert all(words in crew.model.last("editor").user for words in ("INC-1 again", "noted", "it was the cache"))


def test_an_emoji_asks_once_about_a_message_as_the_person_who_reacted(crew, chat):
    watch(crew, chat, emoji=True)
    said = hear(crew, chat, talk(chat, ALERT))
    mark = chat.react(said, EMOJI[chat.name], "carol")
    hear(crew, chat, mark, mark, chat.react(said, EMOJI[chat.name], "alice"))
    crew.wait(5)
    assert (answers(chat, said), len(chat.posts), only_task(crew).author.id) == (["noted"], 1, id_of(chat, "carol"))
    assert ALERT in crew.model.last("writer").user


def test_an_emoji_on_a_reply_or_on_a_bots_answer_is_answered_in_that_thread(crew, chat):
    watch(crew, chat, emoji=True)
    crew.model.reply = "a poem of quinces"
    root = crew.tell(chat, "@editor a poem")
    crew.wait(5)
    crew.model.reply = "noted"
    for marked in (chat.posts[0], hear(crew, chat, chat.say(ALERT, "bob", root, mention=False))):
        hear(crew, chat, chat.react(marked, EMOJI[chat.name]))
        crew.wait(5)
    assert chat.texts(root) == ["a poem of quinces", "noted", "noted"]


def test_our_own_status_and_other_emoji_ask_nothing(crew, chat):
    watch(crew, chat, emoji=True)
    said = hear(crew, chat, talk(chat, ALERT))
    hear(crew, chat, chat.react(said, EMOJI[chat.name], "bot"), chat.react(said, "🔥"))
    assert outcomes(crew) == []


def test_on_telegram_a_further_reaction_does_not_repeat_the_earlier_one(crew, telegram):
    watch(crew, telegram, emoji=True)
    said = hear(crew, telegram, talk(telegram, ALERT))
    hear(crew, telegram, telegram.react(said, "🔥", earlier=["👀"]))
    assert outcomes(crew) == []


def test_a_refused_reaction_does_not_use_up_the_emoji(crew, slack):
    crew.configure(bots={"writer": {"instructions": "Write.", "people": ["U0ALICE"]}})
    watch(crew, slack, emoji=True)
    said = talk(slack, ALERT)
    hear(crew, slack, slack.react(said, "eyes", "carol"), slack.react(said, "eyes::skin-tone-2", "alice"))
    assert answers(slack, said)[1:] == ["noted"]


def test_no_bot_is_asked_about_a_notice_of_ours(crew, chat):
    watch(crew, chat, emoji=True)
    crew.tell(chat, "help")
    hear(crew, chat, chat.react(chat.posts[0], EMOJI[chat.name]))
    assert (crew.model.calls, reasons(crew)) == ([], ["reason.post_gone"])


def test_an_emoji_waits_while_the_platform_does_not_give_its_message(crew, slack):
    watch(crew, slack, emoji=True)
    slack.fail("history", "500")
    said = talk(slack, ALERT)
    hear(crew, slack, slack.react(said, "eyes"))
    assert outcomes(crew) == ["due"]
    crew.wait(120)
    assert answers(slack, said) == ["noted"]


@pytest.mark.parametrize("hold", [RunTrigger, Dispatch, ()], ids=["due", "running", "answered"])
@pytest.mark.parametrize("by_emoji", [False, True], ids=["post", "emoji"])
@pytest.mark.parametrize("name", ["slack", "discord"])
def test_a_deleted_post_leaves_no_copy(request, crew, name, by_emoji, hold):
    watch(crew, chat := request.getfixturevalue(name), apps=not by_emoji, emoji=by_emoji)
    alert = chat.app_says(ALERT)
    hear(crew, chat, alert, chat.react(alert, EMOJI[name]), hold=hold)
    hear(crew, chat, chat.delete(alert), hold=hold)
    crew.wait(300)
    assert [key for key, row in crew.table.rows.items() if "ledger-db-3" in str(row.body)] == []
    assert "due" not in outcomes(crew)


def test_a_message_in_a_room_without_triggers_reads_nothing(crew, slack, monkeypatch):
    watch(crew, slack, matching="INC")
    hear(crew, slack, talk(slack, "INC-1", room="C0RANDOM"))
    for read in ("get", "get_many", "query", "write"):
        monkeypatch.delattr(type(crew.table), read)
    said = talk(slack, "INC-2", room="C0RANDOM")
    hear(crew, slack, said, slack.app_says(ALERT, room="C0RANDOM"), slack.react(said, "eyes"), talk(slack, "no match"))
    assert slack.posts == []


@pytest.mark.parametrize(
    ("room", "messages", "advice"),
    [
        ("slack:C0GENERAL", {}, "Write from, matching or emoji"),
        ("slack:C0GENERAL", {"from": ["Datadog"]}, "such as B012AB3CD"),
        ("slack:C0GENERAL", {"emoji": "🔍"}, "such as mag"),
        ("slack:C0GENERAL", {"emoji": "mag", "matching": "a"}, "make a second trigger"),
        ("slack:C0GENERAL", {"matching": r"(a)\1"}, "RE2"),
        ("slack:C0GENERAL", {"matching": r"\pL{900}"}, "too large"),
        ("slack:C0GENERAL", {"matching": "a" * 201}, "longer than 200"),
        (f"telegram:{telegrams.FORUM}", {"emoji": "🔍"}, "Telegram has no such reaction"),
        ("web:team", {"emoji": "🔍"}, "people cannot react"),
        ("web:team", {"from": ["ci"]}, "Use a webhook"),
    ],
)
def test_the_configuration_refuses_what_could_never_fire(crew, slack, telegram, room, messages, advice):
    person = {"slack": "slack:U0ALICE", "telegram": "telegram:111", "web": "web:alice"}[room.partition(":")[0]]
    trigger = section(room=room, **{"as": person}, webhook=None) | {"messages": messages}
    with pytest.raises(ValidationError, match=advice):
        crew.configure(triggers={"ci": trigger})


def test_doctor_warns_until_an_app_from_before_reactions_has_been_upgraded(crew, slack, telegram):
    setups = applied_setups(crew.deployment)

    def warned():
        findings = [*setups["slack"].examine(None, "connect"), *setups["telegram"].examine(URL, "connect")]
        return [each.detail for each in findings if each.status != "ok"]

    setups["telegram"].attach(URL)
    assert warned() == []
    slack.scopes.remove("reactions:read")
    telegram.hook["allowed_updates"].remove("message_reaction")
    assert warned() == ["the token lacks reactions:read", "it is not registered for message_reaction"]


def test_a_stored_pattern_that_cannot_be_compiled_holds_up_no_message(crew, slack):
    watch(crew, slack, matching="INC")
    broken = crew.store.triggers.get("ci").replace(source=Messages(pattern="(?<=a)INC"))
    commit(crew.deployment, lambda transaction: operations.save(transaction, broken))
    hear(crew, slack, talk(slack, "aINC"))
    assert outcomes(crew) == []


def test_a_pattern_that_would_backtrack_for_ever_ends(crew, slack):
    watch(crew, slack, matching="^(a+)+$")
    hear(crew, slack, talk(slack, "a" * 5_000 + "!"))
    assert outcomes(crew) == []


@pytest.mark.parametrize(
    ("written", "plain"), [(":mag:", "mag"), ("+1::skin-tone-3", "+1"), ("✍️", "✍"), ("👍🏽", "👍")]
)
def test_an_emoji_is_the_same_in_any_of_its_forms(written, plain):
    assert posts.plain_emoji(written) == plain
