"""What stops the spending, with and without settings."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fakes.models import Use
from tests.simulation import BOTS, MODEL
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.usage import Payer, Spend, month_of

DAY = 24 * 3600
DEAR = {"default": MODEL | {"input_price": 10_000, "output_price": 0}}


def spent(crew):
    return crew.store.usage.of_month(month_of(crew.clock()))


def last(chat, said):
    return chat.texts(said)[-1]


def test_with_no_settings_one_person_may_use_25_dollars_a_day_and_all_100_a_month(crew, slack):
    crew.price = 25
    first, second = (crew.tell(slack, "hello") for _ in range(2))
    assert (slack.statuses(first)[-1], len(crew.model.calls)) == ("done", 1)
    assert "daily cap of $25.00" in last(slack, second)
    assert "limits.person_daily_share" in last(slack, second)

    for author in ("bob", "carol"):
        crew.tell(slack, "hello", author)
    crew.wait(DAY)
    crew.configure(bots=BOTS | {"poet": {}})
    crew.wait(60)
    assert len(crew.model.calls) == 3, "neither a new day nor another change begins an old task"
    crew.tell(slack, "continue", after=second)
    assert "month's spending on models has reached the cap of $100.00" in last(
        slack, crew.tell(slack, "hello", "olivia")
    )
    assert spent(crew).dollars == 100


def test_a_persons_linked_identities_share_their_cap(crew, slack, telegram):
    batch = crew.store.batch(crew.clock())
    batch.put_person(crew.store.people.get("telegram:111").replace(linked=("slack:U0ALICE",)))
    batch.commit()
    crew.price = 25
    crew.tell(slack, "hello")
    assert "daily cap" in last(telegram, crew.tell(telegram, "hello"))


def test_requests_that_are_all_under_way_at_once_do_not_pass_the_cap_together(crew, slack):
    crew.configure(models=DEAR)
    said = [crew.tell(slack, "@writer " + "word " * 700, hold=Dispatch) for _ in range(10)]

    def answer_after_the_others(_):
        crew.settle()  # each of the others begins while this one waits for its model
        return "done"

    crew.price = 15
    crew.model.queue("writer", *[in_a_thread(crew, answer_after_the_others)] * 10)
    crew.settle()
    assert len(crew.model.calls) == 2
    assert sum("daily cap" in last(slack, each) for each in said) == 8


def test_a_request_waits_for_anothers_estimate_to_be_corrected_and_does_not_pause(crew, slack):
    crew.configure(models=DEAR)
    payer, estimate = Payer("writer", "slack:U0ALICE", "C0GENERAL"), Spend.of_call(1, 30).as_pending
    crew.store.usage.charge(payer, estimate, crew.clock())

    async def meanwhile(_seconds):
        crew.store.usage.charge(payer, Spend.of_call(1, 0.01) - estimate, crew.clock())

    crew._worker._sleep = meanwhile
    assert slack.texts(crew.tell(slack, "hello")) == ["concierge answers: hello"]


def in_a_thread(crew, work):
    """With a worker of its own, as in another instance of the function."""

    def run(call):
        crew._worker = crew.worker(crew)
        with ThreadPoolExecutor(1) as threads:
            return threads.submit(work, call).result()

    return run


def test_a_step_pauses_between_its_tool_calls_and_goes_on_from_there_when_the_cap_is_raised(crew, slack):
    crew.price = 13
    crew.model.queue("writer", Use("read_history"), Use("read_history"), "the answer")
    said = crew.tell(slack, "@writer go", after=slack.say("earlier", mention=False))
    assert (len(crew.model.calls), "daily cap" in last(slack, said)) == (2, True)
    crew.configure(limits={"person_daily_share": 0.5})
    crew.settle()
    assert (len(crew.model.calls), last(slack, said), spent(crew).dollars) == (3, "the answer", 39)


def test_raising_a_cap_resumes_the_tasks_that_it_frees_on_a_host_too(crew, slack, host):
    limits = {"monthly_dollars": 1, "person_daily_share": 1}
    crew.configure(limits=limits)
    crew.price = 1
    chain, hosted = crew.tell(slack, "@researcher @writer go"), crew.tell(slack, "@coder go", "olivia")
    assert (crew.model.bots, host.taken) == (["researcher"], [])
    assert all("cap of $1.00" in last(slack, said) for said in (chain, hosted))

    crew.price, posts = 0, len(slack.posts)
    crew.configure(limits=limits | {"bot_monthly_dollars": {"editor": 5}})
    crew.settle()
    assert len(slack.posts) == posts
    crew.configure(limits=limits | {"monthly_dollars": 5})
    crew.settle()
    host.sync()
    assert (crew.model.bots, slack.statuses(chain)[-1]) == (["researcher", "writer", "report"], "done")
    assert len(host.taken) == 1


@pytest.mark.parametrize("key", ["monthly_dollars", "monthly_tokens", "bot_monthly_dollars", "room_monthly_dollars"])
def test_the_pause_names_a_key_and_raising_that_key_alone_resumes_the_task(crew, slack, key):
    def set_cap(times):
        of_parts = {"bot_monthly_dollars": {"writer": times}, "room_monthly_dollars": {"C0GENERAL": times}}
        cap = ({"monthly_dollars": times, "monthly_tokens": 120 * times} | of_parts)[key]
        crew.configure(limits={key: cap, "person_daily_share": 1})

    set_cap(1)
    crew.price = None if key == "monthly_tokens" else 1
    crew.tell(slack, "@writer hello")
    crew.wait(3600)  # by now the sweeper no longer watches for what that change has freed
    said = crew.tell(slack, "@writer again", "bob")
    assert f"limits.{key}" in last(slack, said)
    set_cap(5)
    crew.settle()
    assert last(slack, said) == "writer answers: again"


def test_a_task_at_two_caps_names_the_second_once_the_first_is_raised(crew, slack):
    def set_caps(bot, room):
        crew.configure(limits={"bot_monthly_dollars": {"writer": bot}, "room_monthly_dollars": {"C0GENERAL": room}})
        crew.wait(600)

    set_caps(1, 1)
    crew.price = 1
    _, said = (crew.tell(slack, "@writer hello") for _ in range(2))
    set_caps(50, 1)
    assert [re.search(r"limits\.(\w+)_monthly", text)[1] for text in slack.texts(said)] == ["bot", "room"]
    set_caps(50, 50)
    assert last(slack, said) == "writer answers: hello"


def test_in_the_next_month_a_paused_task_can_go_on(crew, slack):
    crew.price = 100
    crew.tell(slack, "hello")
    said = crew.tell(slack, "hello", "bob")
    crew.clock.now += 31 * DAY
    crew.tell(slack, "continue", "bob", after=said)
    assert slack.statuses(said)[-1] == "done"


@pytest.mark.parametrize(
    ("key", "name", "other"),
    [
        ("bot_monthly_dollars", "Writer", {"text": "@editor hello"}),
        ("room_monthly_dollars", None, {"room": "C0RANDOM"}),
    ],
)
def test_a_bots_or_a_rooms_cap_counts_the_whole_month_and_holds_up_no_other(crew, slack, key, name, other):
    crew.price = 2
    first = crew.tell(slack, "@writer hello")
    crew.configure(bots=BOTS, limits={key: {name or first.place.room: 2}})
    assert f"limits.{key}" in last(slack, crew.tell(slack, "@writer hello", "bob"))
    free = crew.tell(slack, **{"text": "@writer hello"} | other)
    assert slack.statuses(free)[-1] == "done"


def test_a_model_without_a_price_meets_the_cap_on_tokens_and_the_owners_hear(crew, slack):
    crew.configure(limits={"monthly_tokens": 200, "person_daily_share": 1})
    *_, third = (crew.tell(slack, "hello", author) for author in ("alice", "bob", "carol"))
    assert "cap of 200 tokens without a price" in last(slack, third)
    crew.wait(120)
    assert "limits.monthly_tokens" in slack.showing("Models have cost")[0].text


@pytest.mark.parametrize(
    ("limits", "key"),
    [
        ({"monthly_tokens": 800_000}, "person_daily_share"),
        ({"bot_monthly_dollars": {"writer": 1}}, "bot_monthly_dollars"),
        ({"room_monthly_dollars": {"C0GENERAL": 1}}, "room_monthly_dollars"),
    ],
)
def test_tokens_without_a_price_meet_a_persons_a_bots_and_a_rooms_cap_too(crew, slack, limits, key):
    crew.configure(limits=limits)
    crew.store.usage.charge(Payer("writer", "slack:U0ALICE", "C0GENERAL"), Spend.of_call(200_000), crew.clock())
    pause = last(slack, crew.tell(slack, "@writer hello"))
    assert ("200,000 tokens" in pause, f"limits.{key}" in pause, crew.model.calls) == (True, True, [])


@pytest.mark.parametrize(("free_hosts", "counted"), [([], 500), (["Laptop"], 0)])
def test_a_hosts_tokens_count_unless_it_is_declared_free(crew, slack, host, free_hosts, counted):
    crew.configure(limits={"free_hosts": free_hosts})
    crew.tell(slack, "@coder go", "olivia")
    host.finish(tokens=500)
    host.sync()
    assert spent(crew).unpriced_tokens == counted


def test_a_request_that_runs_out_of_time_is_charged_for_what_was_sent(crew, slack):
    crew.configure(models={"default": MODEL | {"input_price": 100, "output_price": 100}})
    said = slack.say("@writer " + "word " * 3_000)
    crew.time_limit = 15.05  # of which the hand-in takes 15
    crew.model.queue("writer", lambda _: setattr(crew, "time_limit", 0) or asyncio.Event().wait())
    crew.deliver(slack, said)
    crew.settle()
    assert 0.5 < spent(crew).dollars < 0.7


def test_reasoning_that_is_cut_off_is_charged_by_its_time(crew, slack):
    crew.configure(models={"default": MODEL | {"input_price": 0, "output_price": 100}})
    crew.time_limit = 15.05

    def reason_for_long(_):
        crew.time_limit, crew.clock.now = 0, crew.clock.now + 20
        return asyncio.Event().wait()

    crew.model.queue("writer", reason_for_long)
    crew.tell(slack, "@writer think")
    assert spent(crew).dollars == pytest.approx(0.1, abs=0.001)


@pytest.mark.parametrize(
    ("limits", "words"),
    [({"room_monthly_dollars": {"#general": 1}}, "not a name"), ({"free_hosts": ["nope"]}, "no bot runs on a host")],
)
def test_a_mistyped_cap_is_refused(crew, limits, words):
    with pytest.raises(ValueError, match=words):
        crew.configure(limits=limits)
