"""A bot that works for a peer, at home."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.calls.parties import (
    ANSWER,
    NOT_OPEN,
    OPEN,
    is_at_rest,
    kinds,
    last_start,
    mail,
    said_last,
    served,
)
from tests.fakes.models import BROKEN, Use
from tests.fakes.tools import FakeSearch
from tests.simulation import BOTS
from threadcrew.domain.bots.bot import Memory
from threadcrew.domain.builds.contracts import Abilities
from threadcrew.domain.federation.call_messages import Quoted
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import user_actions
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Dispatch, FlushPeerOutbox
from threadcrew.domain.usage import month_of
from threadcrew.features.federation import membership, signatures
from threadcrew.tasks.commands import facts
from threadcrew.tasks.commits import commit, transition


@pytest.fixture
def forge(network, globex, ask):
    """Sends a call of acme's own making, and returns globex's replies."""
    ask()
    call = last_start(network)

    def forge(**changes):
        network.requests.clear()
        globex.model.calls.clear()
        mail(network, "acme", "globex", call.replace(key=f"forged-{len(served(globex))}", **changes))
        return [request.signed.claims.body for request in network.requests if request.signed.claims.iss == "globex"]

    forge.source = call.source
    return forge


CLOSED = {
    "private": {"outside": {}},
    "found but not callable": {"outside": {"discoverable": True}},
    "disabled": {"enabled": False},
    "no peer is named": {"outside": {"discoverable": True, "callable": True}},
    "only another peer's person is named": {"outside": {"callable": True, "people": ["initech/U0ALICE"]}},
    "another peer": {"outside": OPEN | {"peers": ["initech"]}},
    "another person": {"outside": OPEN | {"people": ["acme/U0BOB", "initech/U0ALICE"]}},
    "another room": {"outside": OPEN | {"rooms": ["acme/C0OTHER", "initech/C0GENERAL"]}},
}


@pytest.mark.parametrize("why", [*CLOSED, "unknown"])
def test_a_closed_bot_says_so_in_the_same_words_and_no_other_stands_in(acme, globex, chat, offer, ask, why):
    offer(**CLOSED[why]) if why in CLOSED else globex.configure(bots=BOTS)
    said = ask()
    ask("and now?", after=said)
    ask("well?", after=said, quoting=chat.posts[-1])
    assert [f"“{NOT_OPEN}”. Say `continue`" in text for text in chat.texts(said)] == [True] * 3
    assert (acme.model.calls, globex.model.calls) == ([], [])
    assert [globex.store.tasks.envelope(task.id).message.text for task in served(globex)] == [""] * 3


def test_the_refusal_is_in_the_callers_language(acme, chat, offer, ask):
    offer(outside={})
    acme.configure(language="zh-CN")
    assert "该BOT暂未对外开放" in said_last(chat, ask())


def test_the_rules_for_outsiders_are_apart_from_those_for_the_homes_own(chat, offer, ask):
    rules = {"callable": True, "peers": ["acme"], "people": ["acme/U0ALICE"], "rooms": ["acme/C0GENERAL"]}
    offer(outside=rules, rooms=["C0PRIVATE"], people=["U0BOSS"])
    assert chat.texts(ask()) == [ANSWER]


def test_the_checks_hold_again_before_the_step_runs(network, globex, chat, offer, ask):
    said = ask(hold=Dispatch)
    globex.configure(bots=BOTS | {"coder": {}})
    network.settle()
    assert (NOT_OPEN in said_last(chat, said), globex.model.calls, kinds(network, "globex")) == (True, [], ["refused"])


@pytest.mark.parametrize("bot", ["writer", "concierge", "planner", "designer", "builder", "coder-1", "CODER"])
def test_no_other_name_bypasses_the_checks(globex, forge, bot):
    assert ([b'"not_open"' in bytes(reply) for reply in forge(bot=bot)], globex.model.calls) == ([True], [])


def test_a_call_is_refused_for_a_cycle_a_changed_quote_or_a_false_path(globex, forge):
    assert b'"cycle"' in bytes(*forge(path=("globex", "acme")))
    assert b'"bad_quote"' in bytes(*forge(quote=Quoted.of("signed", "").replace(text="changed")))
    assert (forge(path=("initech",)), forge(bot="coder.acme"), len(served(globex))) == ([], [], 3)


def test_a_called_bot_cannot_call_on(network, acme, globex, chat, ask):
    globex.model.queue("coder", "@writer take over")
    said = ask()
    assert (said_last(chat, said).endswith("@writer take over"), globex.model.bots) == (True, ["coder"])
    assert acme.model.calls == []


def test_the_author_is_never_an_owner_or_one_of_ours_and_their_words_are_no_command(globex, forge):
    forge(source=forge.source.replace(platform="web", person="owner", room="owner"), request="stop")
    task, call = served(globex)[-1], globex.model.last("coder")
    assert (task.author.id, task.author.owner, task.state, call.request) == ("acme/owner", False, "done", "stop")
    assert "is not the owner" in call.system


def test_it_has_its_own_persona_and_knowledge_and_none_of_that_is_sent(network, globex, ask):
    ask()
    assert "HOME-PERSONA" in globex.model.last("coder").system
    assert not [each for each in network.requests if b"HOME-PERSONA" in bytes(each.signed.claims.body)]


def test_it_sees_no_fact_or_memory_of_its_home_and_remembers_for_each_room_apart(globex, chat, desk, ask):
    olga = desk("olga", owner=True)
    commit(globex.deployment, lambda at: facts.keep(at, "web:home", "HOME-FACT", OWNER.author))
    batch = globex.store.batch(globex.clock())
    batch.put_memory(Memory("coder", "a", "HOME-PRIVATE", "web:home:olga"))
    batch.put_memory(Memory("coder", "b", "HOME-SHARED"))
    batch.commit()
    globex.model.queue("coder", Use("remember", text="ACME-USES-TABS", about="room"), "Noted.")
    assert said_last(chat, ask()).endswith("Noted.\n\nRemembered for this room: ACME-USES-TABS")

    def seen():
        words = "HOME-FACT", "HOME-PRIVATE", "HOME-SHARED", "ACME-USES-TABS"
        return [each for each in words if each in globex.model.last("coder").user]

    ask()
    assert seen() == ["ACME-USES-TABS"]
    ask("bots add coder.globex", "olivia", room="C0OTHER")
    ask(room="C0OTHER")
    assert seen() == []
    globex.tell(olga, "@coder hello")
    assert seen() == ["HOME-FACT", "HOME-PRIVATE", "HOME-SHARED"]


def test_the_homes_console_shows_what_a_peer_has_cost_and_taught(globex, ask):
    globex.model.queue("coder", Use("remember", text="TABS", about="author"), "Noted.")
    ask()
    olga = api_of(globex, "olga", owner=True)
    assert "acme/U0ALICE" in str(olga.call("GET", "/usage"))
    assert "peer:acme:slack/C0GENERAL/" in str(olga.call("GET", "/bots/coder/memories"))


def test_the_sources_of_its_answer_come_along(globex, chat, offer, ask):
    with FakeSearch() as search:
        offer({"search": search.config()}, tools=["search"])
        globex.model.queue("coder", Use("web_search", query="tides"), "It is so.")
        ask()
    assert ("Found, but not cited" in chat.posts[-1].text, bool(chat.posts[-1].links)) == (True, True)


def test_a_file_that_it_makes_stays_at_home_if_the_caller_takes_none(globex, chat, ask, monkeypatch):
    monkeypatch.setattr(signatures, "ABILITIES", ())
    globex.model.queue("coder", 'Here.\n\n<attach name="fix.py">\nTHE-FILE\n</attach>')
    text = said_last(chat, ask())
    assert ("made fix.py, which stays at globex" in text, "THE-FILE" in text, chat.files) == (True, False, [])
    assert "Only your words reach them" in globex.model.last("coder").system


def test_an_answer_that_is_only_a_file_is_not_called_empty(globex, chat, ask, monkeypatch):
    monkeypatch.setattr(signatures, "ABILITIES", ())
    globex.model.queue("coder", '<attach name="fix.py">\nTHE-FILE\n</attach>')
    assert "paused: coder.globex answered only with files, which stay at globex" in said_last(chat, ask())


def test_the_longest_request_results_and_answer_fit_the_default_limits_in_chinese(acme, globex, chat, ask):
    acme.model.queue("writer", "文" * 150_000)
    globex.model.queue("coder", "答" * 200_000)
    said = ask("@writer @coder.globex " + "问" * 39_000)
    assert (globex.model.last("coder").request, chat.statuses(said)[-1]) == ("问" * 39_000, "done")


def test_a_failure_at_home_ends_there_and_pauses_the_caller(network, acme, globex, chat, ask):
    globex.model.queue("coder", BROKEN, BROKEN, BROKEN)
    said = ask("@writer @coder.globex go")
    assert "paused: the model of coder.globex failed at globex. Say `continue`" in said_last(chat, said)
    assert ([*globex.store.tasks.unfinished()], globex.unfinished()) == ([], [])
    ask("continue", after=said)
    assert (acme.model.bots, chat.statuses(said)[-1], len(served(globex))) == (["writer", "report"], "done", 2)


def test_the_homes_owner_sees_a_call_and_can_stop_it(network, acme, globex, chat, ask):
    said, olga = ask(hold=Dispatch), api_of(globex, "olga", owner=True)
    (listed,) = olga.pages("/tasks", "tasks")
    assert [listed[name] for name in ("platform", "author", "excerpt")] == ["peer", "acme/U0ALICE", "fix it"]
    story = olga.call("POST", f"/tasks/{listed['id']}/stop")
    assert story["events"][0]["reason"] == f"call:{acme.task(said).id}-1"
    network.settle()
    assert "coder.globex was stopped at globex" in said_last(chat, said)


def test_a_result_that_is_too_large_for_the_caller_is_said_to_be(network, acme, globex, chat, ask):
    acme.configure(federation={"name": "acme", "limits": {"request_bytes": 50_000}})
    globex.model.queue("coder", "long " * 20_000)
    assert "too large to be sent from globex" in said_last(chat, ask())


@pytest.mark.parametrize("limit", [{"monthly_dollars": 0.5}, {"monthly_tokens": 240}])
def test_a_peer_spends_no_more_than_its_monthly_limit(network, acme, globex, chat, ask, limit):
    globex.price = 0.25
    globex.configure(federation={"name": "globex", "peers": {"acme": limit}})
    first, _, third = ask(), ask(), ask()
    assert "this month's allowance at globex is used up" in said_last(chat, third)
    month = month_of(network.clock())
    assert (len(globex.model.calls), globex.store.usage.of_peer("acme", month).dollars) == (2, 0.5)
    assert (globex.store.usage.of_peer("acm", month).calls, acme.store.usage.of_month(month).dollars) == (0, 0)
    assert acme.task(first).tokens == 120
    network.clock.now += 31 * 24 * 3600
    ask("continue", after=third)
    assert said_last(chat, third) == ANSWER


def test_the_limit_also_ends_a_call_between_its_attempts(globex, chat, ask):
    globex.configure(federation={"name": "globex", "limits": {"monthly_tokens": 100}})
    globex.model.queue("coder", "")
    assert ("allowance at globex is used up" in said_last(chat, ask()), len(globex.model.calls)) == (True, 1)


def test_a_bot_on_a_host_works_once_the_host_is_bound_to_the_peer(network, globex, chat, away, ask):
    globex.hosts.set_bound("laptop", "peer:acme", bound=False)
    said = ask()
    assert "does not take requests from here" in said_last(chat, said)
    globex.hosts.set_bound("laptop", "peer:acme", bound=True)
    away.connect()
    ask("continue", after=said)
    away.progress(actions=1, doing="cat /srv/secret", text="So far")
    away.finish("THE-CODE", tokens=50)
    network.settle()
    assert (said_last(chat, said).endswith("THE-CODE"), chat.showing("laptop"), chat.showing("/srv")) == (True, [], [])
    assert (globex.store.usage.of_peer("acme", month_of(network.clock())).tokens, is_at_rest(network)) == (50, True)


def test_a_hosts_answer_that_begins_with_a_name_arrives_though_it_has_used_up_the_limit(
    network, globex, chat, away, ask
):
    globex.configure(federation={"name": "globex", "limits": {"monthly_tokens": 40}})
    away.connect()
    said = ask()
    away.finish("@alice it is deployed", tokens=50)
    network.settle()
    assert said_last(chat, said).endswith("alice it is deployed")


@pytest.mark.parametrize("tool", ["build", "ask_designer", "schedule", "ask_planner", "hand_over", "control"])
def test_a_call_can_start_no_build_and_make_no_bot_or_schedule(network, acme, globex, chat, offer, ask, tool):
    offer({"builds": {"hosts": ["laptop"]}})
    acme.model.queue("concierge", Use("timing", is_for_later=False))
    globex.model.queue("coder", Use(tool), "I cannot.")
    said = ask("@coder.globex build this, make a bot for it, and run that every day")
    assert (said_last(chat, said).endswith("I cannot."), set(globex.model.bots)) == (True, {"coder"})
    assert globex.model.last("coder").tools == ("remember",)
    assert ([(task.state, task.intent) for task in served(globex)], is_at_rest(network)) == ([("done", None)], True)


def test_a_host_that_builds_and_is_bound_to_the_peer_builds_nothing_for_it(network, globex, offer, forge, away):
    offer({"builds": {"hosts": ["laptop"]}}, host="laptop")
    away.builds = Abilities("bubblewrap", browser=True, programs=("python3",))
    away.connect()
    assert b'"not_open"' in bytes(*forge(bot="builder", request="go ahead and build this"))
    forge(request="go ahead and build this")
    assert [(step.work.bot, step.work.order) for step in away.held] == [("coder", None)]


def test_a_stop_reaches_the_host(network, chat, away, ask):
    away.connect()
    said = ask()
    assert len(away.held) == 1
    ask("stop", after=said)
    assert (away.held, is_at_rest(network)) == ([], True)


def test_a_stop_at_home_just_after_the_host_has_failed_says_that_it_may_have_acted(network, globex, chat, away, ask):
    away.connect()
    said, (step,) = ask(), away.held
    failed = Result(error=phrase("reason.host_interrupted", host="laptop"))
    transition(globex.deployment, step.claimed.task, lambda task, at: host_steps.hand_in(task, failed, at.now))
    transition(
        globex.deployment, step.claimed.task, lambda task, at: user_actions.stop(task, OWNER.author, at.now, at.limits)
    )
    network.settle()
    assert "was stopped at globex. coder.globex may already have acted" in said_last(chat, said)


def test_a_host_that_fails_or_stays_away_is_not_named(network, chat, away, ask):
    said = ask()
    network.wait(700)
    assert "runs coder.globex at globex is unavailable, or does not take requests from here. Say" in said_last(
        chat, said
    )
    away.connect()
    ask("continue", after=said)
    away.finish("", error="no /srv/secret")
    network.settle()
    assert "failed on its host at globex. coder.globex may already have acted" in said_last(chat, said)
    assert chat.showing("laptop") == chat.showing("/srv") == []


@pytest.mark.parametrize("by", ["globex", "hub"])
def test_removing_a_peer_stops_its_calls(network, globex, away, ask, by):
    away.connect()
    ask()
    membership.remove(network.crews[by].deployment, "acme")
    network.settle()
    assert ([task.state for task in served(globex)], away.is_connected) == (["stopped"], False)
    assert "peer:acme" not in globex.store.hosts.get("laptop").installations


@pytest.mark.parametrize("by", ["acme", "hub"])
def test_removing_a_peer_pauses_our_calls_to_it(network, chat, ask, by):
    said = ask(hold=Dispatch)
    membership.remove(network.crews[by].deployment, "globex")
    network.settle(hold=Dispatch)
    ask("continue", after=said)
    assert [len(chat.showing(f"{how}: globex is no longer connected")) for how in ("paused", "cannot go on")] == [1, 1]


def test_when_its_author_loses_access_the_call_is_stopped_at_home(network, acme, globex, ask):
    ask(hold=Dispatch)
    api_of(acme, "olivia", owner=True).call("DELETE", "/people/slack:U0ALICE")
    acme.settle(hold=FlushPeerOutbox)
    network.settle(hold=Dispatch)
    assert [task.state for task in served(globex)] == ["stopped"]
