"""The outbox: in order, and once wherever the platform makes that possible."""

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.discord import GENERAL
from tests.fakes.models import Slowly
from threadcrew.delivery.outbox import flush_outbox
from threadcrew.domain.messages.posts import MOST_TRIES
from threadcrew.domain.task.effects import Dispatch, FlushOutbox
from threadcrew.platforms.slack import markup


class Killed(BaseException):
    pass


def five_parts(chat):
    words = {"discord": 350, "teams": 3000}.get(chat.name, 700)
    return "\n\n".join(f"part {n} " + "word " * words for n in range(5))


def parts(chat):
    return [int(post.text.split()[1]) for post in chat.posts]


def test_a_429_is_waited_out_and_ends_in_one_post(crew, chat):
    chat.fail("post", "429")
    said = crew.tell(chat, "hello")
    crew.send(FlushOutbox(crew.task(said).address.conversation))
    crew.wait(2.5)
    assert chat.calls.count(chat.METHODS["post"]) == 1
    crew.wait(1)
    assert chat.texts(said) == ["concierge answers: hello"]


def test_posts_keep_their_order_behind_one_that_has_to_wait(crew, chat):
    chat.fail("post", None, "429", None, "500")
    said = crew.tell(chat, "@researcher @writer @editor go")
    crew.wait(10)
    assert [text.split()[-3] for text in chat.texts(said)[:3]] == ["researcher", "writer", "editor"]
    assert chat.statuses(said) == ["received", "done"]


def test_a_long_answer_goes_on_from_the_part_that_failed(crew, chat):
    crew.model.reply = five_parts(chat)
    chat.fail("post", None, None, "429", None, "cut")
    crew.tell(chat, "hello")
    crew.wait(10)
    assert parts(chat) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("room", ["C0GENERAL", "D0ALICE"])
def test_on_slack_a_lost_response_is_found_and_not_posted_again(crew, slack, room):
    crew.model.reply = five_parts(slack)
    slack.fail("post", "lost", None, None, None, "lost")
    crew.tell(slack, "hello", room=room)
    crew.wait(10)
    assert parts(slack) == [0, 1, 2, 3, 4]


def test_a_post_that_was_found_can_be_replied_to(crew, slack):
    slack.fail("post", "lost")
    crew.tell(slack, "@writer hello")
    crew.wait(3)
    crew.tell(slack, "again", quoting=slack.posts[0])
    assert crew.model.bots == ["writer", "writer"]


@pytest.mark.parametrize("fault", ["429", "500", "cut", "invalid_auth"])
def test_a_failed_look_does_not_end_the_doubt(crew, slack, fault):
    slack.fail("post", "lost")
    slack.fail("look", fault)
    said = crew.tell(slack, "hello")
    crew.wait(20)
    assert len(slack.posts) == 1
    assert slack.statuses(said)[-1] == "done"


def test_a_worker_killed_between_posting_and_noting_it_posts_once(crew, slack):
    def die_once_posted(_writes):
        if slack.posts:
            crew.table.before_write = lambda writes: None
            raise Killed

    crew.table.before_write = die_once_posted
    with pytest.raises(Killed):
        crew.tell(slack, "hello")
    crew.lose_everything_but_the_table()
    crew.wait(180)
    assert len(slack.posts) == 1
    assert crew.unfinished() == []


def test_two_workers_at_once_post_once(crew, chat, monkeypatch):
    said = crew.tell(chat, "hello", hold=FlushOutbox)
    conversation = crew.task(said).address.conversation
    both_read = crew.store.conversations.outbox(conversation)
    monkeypatch.setattr(
        crew.store.conversations, "outbox", lambda _: [post for post in both_read if hasattr(post.content, "text")]
    )
    for _ in range(2):
        flush_outbox(crew.deployment, FlushOutbox(conversation), "receipt", lambda: 40)
    assert len(chat.posts) == 1


def test_on_telegram_a_lost_response_is_sent_again_rather_than_risk_silence(crew, telegram):
    telegram.fail("post", "lost")
    said = crew.tell(telegram, "hello")
    crew.wait(10)
    assert telegram.texts(said) == ["concierge answers: hello"] * 2


def test_on_the_web_a_lost_write_posts_once(crew, web):
    def lose(writes):
        if any(write.key.sort.startswith("ENTRY") and b"answers" in write.body for write in writes):
            raise TimeoutError

    crew.table.after_write = lose
    said = crew.tell(web, "hello")
    crew.wait(10)
    assert web.texts(said) == ["concierge answers: hello"]
    assert web.statuses(said) == ["received", "done"]


def test_a_post_outlives_an_outage_and_its_dead_lettered_flush_signal(crew, chat):
    chat.fail("post", *["500"] * 12, chat.BAD_TOKEN)
    said = crew.tell(chat, "hello")
    crew.lose_everything_but_the_table()
    crew.wait(3600)
    assert chat.texts(said) == ["concierge answers: hello"]


def test_an_answer_that_the_platform_refuses_is_reported_and_holds_nothing_up(crew, chat):
    chat.fail("post", chat.GONE)
    said = crew.tell(chat, "one")
    crew.wait(1)
    assert "could not be posted here" in chat.texts(said)[0]
    assert chat.statuses(said)[-1] == "failed"
    crew.tell(chat, "two", after=said)
    assert chat.texts(said)[1:] == ["concierge answers: two"]


@pytest.mark.parametrize("reply", ["&nbsp;", "\x08"])
def test_an_answer_with_nothing_to_show_is_reported(crew, chat, reply):
    crew.model.reply = reply
    said = crew.tell(chat, "hello")
    crew.wait(1)
    assert "could not be posted here" in chat.texts(said)[0]


def test_an_answer_that_breaks_the_renderer_holds_nothing_up(crew, slack, monkeypatch):
    parse = markup.parse
    monkeypatch.setattr(markup, "parse", lambda text: parse(None if "poison" in text else text))
    said = crew.tell(slack, "poison")
    crew.tell(slack, "see http://xn--a-rc4g.com now", after=said)
    assert "could not be posted here" in slack.texts(said)[0]
    assert slack.texts(said)[1:] == ["concierge answers: see http://xn--a-rc4g.com now"]


def test_a_room_that_takes_nothing_leaves_nothing_due(crew, chat):
    chat.fail("post", chat.GONE, chat.GONE)
    crew.tell(chat, "hello")
    crew.wait(1)
    assert crew.unfinished() == []


@pytest.mark.parametrize("fault", ["429", "500"])
def test_a_reaction_never_holds_up_an_answer_and_a_superseded_one_is_skipped(crew, chat, fault):
    chat.fail("react", fault, fault)
    said = crew.tell(chat, "hello")
    assert len(chat.texts(said)) == 1
    crew.wait(120)
    assert chat.statuses(said) == ["done"]


def test_discords_shared_limit_on_reactions_is_waited_for_and_never_hit(crew, discord):
    requests = [crew.tell(discord, word, room=GENERAL) for word in ("one", "two")]
    assert ([discord.reactions[said.id] for said in requests], discord.rate_limited) == ([{"✅"}] * 2, 0)


def showing(chat, said):
    return chat.reactions[said.id if chat.name == "discord" else (said.place.room, said.id)]


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_a_removal_that_fails_is_tried_again_without_the_addition(crew, chat):
    chat.fail("unreact", "429", "500")
    said = crew.tell(chat, "hello")
    crew.wait(200)
    assert [chat.STATUSES[each] for each in showing(chat, said)] == ["done"]
    assert chat.calls.count(chat.METHODS["react"]) == 2


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
@pytest.mark.parametrize("failing", ["react", "unreact"])
@pytest.mark.parametrize(("then", "status"), [("stop", "stopped"), ("continue", "received")])
def test_a_failed_reaction_that_is_superseded_leaves_only_the_latest_showing(crew, chat, failing, then, status):
    crew.configure(limits={"reminders_s": [10], "lease_s": 600})
    said = crew.tell(chat, "hello", hold=Dispatch)
    chat.fail(failing, "500")
    crew.wait(21, hold=Dispatch, sweeper=False)
    assert crew.task(said).state == "paused"
    crew.configure(limits={"reminders_s": [500], "lease_s": 600})
    crew.tell(chat, then, after=said, hold=Dispatch)
    crew.wait(120, hold=Dispatch)
    assert [chat.STATUSES[each] for each in showing(chat, said)] == [status]


@pytest.mark.parametrize(
    ("call", "fault"),  # `test_pressure.py` has the rate limits on reactions and edits, which are waited out
    [*((call, "500") for call in ("react", "ephemeral", "edit", "open")), ("ephemeral", "429"), ("open", "429")],
)
def test_a_call_that_can_be_done_without_is_given_up_and_the_answer_arrives(crew, chat, call, fault):
    crew.configure(bots=BOTS, limits={"reminders_s": [9000]})
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    plan = question(chat, crew.tell(chat, "the report"))
    chat.fail(call, *[fault] * 1000)
    crew.press(chat, plan, "Run")
    crew.wait(2 * 3600)
    assert (len(chat.showing("THE-RESULT")), crew.unfinished()) == (1, [])
    assert chat.calls.count(chat.METHODS[call]) <= 4 * MOST_TRIES


def test_a_preview_that_cannot_be_taken_away_holds_nothing_up_for_good(crew, chat):
    said = chat.say("count")
    chat.fail("delete", *["500"] * 1000)
    crew.model.reply = Slowly("One ", 5, "two. ", lambda: crew.tell(chat, "stop", after=said), 5, "Three.")
    crew.deliver(chat, said)
    crew.wait(3600)
    assert (chat.calls.count(chat.METHODS["delete"]), crew.unfinished()) == (MOST_TRIES, [])
    assert chat.showing("is stopped")


def test_a_notice_outlives_more_tries_than_a_reaction_gets(crew, chat):
    chat.fail("post", *["500"] * (MOST_TRIES + 2))
    said = crew.tell(chat, "@nobody hello")
    crew.wait(3600)
    assert "no bot named @nobody" in chat.texts(said)[0]


def test_reactions_that_are_not_allowed_cost_no_answer(crew, chat):
    chat.fail("react", chat.BAD_TOKEN, chat.GONE)
    assert len(chat.texts(crew.tell(chat, "hello"))) == 1
    assert crew.unfinished() == []


def test_a_worker_that_runs_out_of_time_hands_over_between_parts(crew, chat):
    crew.model.reply = five_parts(chat)
    said = crew.tell(chat, "hello", hold=FlushOutbox)
    conversation = crew.task(said).address.conversation
    assert not flush_outbox(crew.deployment, FlushOutbox(conversation), conversation, lambda: 40 - 12 * len(chat.posts))
    assert parts(chat) == [0, 1]
    crew.wait(1)
    assert parts(chat) == [0, 1, 2, 3, 4]


def test_we_speak_the_configured_language(crew, chat):
    crew.configure(language="zh-CN", limits={"step_attempts": 1})
    crew.model.reply = ""
    assert "已暂停" in chat.texts(crew.tell(chat, "你好"))[0]
    assert "模型的回答为空" in chat.posts[0].text
    crew.configure(models={})
    assert "这是演示回答" in chat.texts(crew.tell(chat, "@writer写一首诗"))[0]
