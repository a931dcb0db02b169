"""Within a step a request only grows at its end, which signed reasoning needs and a cache rewards."""

import pytest

from tests.behaviour.agents.context.test_history import talk  # noqa: F401
from tests.crews import planned, question, will_plan
from tests.fakes.models import Refuse, Use
from tests.fakes.providers import claude
from tests.simulation import BOTS

LIST, CLOSE = Use("tracker__list_incidents"), Use("tracker__close_incident", number=7)


def openings(calls):
    return {(call.system, call.tools, call.user) for call in calls}


def test_nothing_changes_across_an_approval_whatever_happens_meanwhile(crew, slack, use, api, server, grant):
    use(api)
    grant("tracker", "fetch")
    root = crew.tell(slack, "@writer first")
    crew.model.queue("researcher", LIST, CLOSE, LIST, "Closed.")
    said = crew.tell(slack, "@researcher tidy up", after=root)
    asked = question(slack, said)
    crew.tell(slack, "remember we ship on Fridays")
    crew.tell(slack, "@writer second", after=root)
    grant("tracker")
    crew.wait(200)
    crew.press(slack, asked, "Approve")
    calls = [call for call in crew.model.calls if call.bot == "researcher"]
    assert (slack.texts(said)[-1], len(calls), len(openings(calls)), server.refusals) == ("Closed.", 4, 1, [])


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
def test_reading_the_history_withdraws_no_tool(crew, chat, use, api, server, talk):  # noqa: F811
    use(api)
    crew.model.queue("writer", Use("read_history"), Use("remember", text="Began early.", about="room"), "Early.")
    said = crew.tell(chat, "@writer how did it begin?", after=talk(40))
    assert (chat.texts(said)[0][:6], len(openings(crew.model.calls)), server.refusals) == ("Early.", 1, [])


def test_a_result_that_is_sent_back_is_told_so_after_its_turns(crew, slack, use, api, server, grant):
    use(api)
    grant("tracker")
    will_plan(crew.model, planned("researcher", "writer"))
    crew.model.queue("researcher", LIST, "Will do.", LIST, "Two are open.")
    crew.model.queue("checker", Use("verdict", finding="acknowledgement", reason="THE-FAULT"))
    said = crew.tell(slack, "the report")
    crew.press(slack, question(slack, said), "Run")
    crew.wait(5)
    calls = [call for call in crew.model.calls if call.bot == "researcher"]
    assert (crew.task(said).state, len(openings(calls)), server.refusals) == ("done", 1, [])
    assert [sum("Will do.\n\nTHE-FAULT" in note for note in call.notes) for call in calls] == [0, 0, 1, 1]


def test_a_step_that_goes_on_a_day_later_is_told_the_new_date_after_its_turns(crew, slack, use, server, grant):
    use("bedrock")
    grant("tracker")
    crew.model.queue("researcher", LIST, 401, 401, LIST, "Two are open.")
    said = crew.tell(slack, "@researcher what is open?")
    crew.clock.now += 24 * 3600
    crew.tell(slack, "continue", after=said)
    assert ["It is now Saturday" in output for output in crew.model.calls[-1].outputs] == [True, False]
    assert (len(openings(crew.model.calls)), server.refusals) == (1, [])


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
@pytest.mark.filterwarnings("ignore:.*rejected a replayed thinking block")
def test_reasoning_that_no_longer_fits_is_left_out_and_the_step_goes_on(
    crew, slack, use, api, server, grant, monkeypatch
):
    use(api)
    grant("tracker")
    crew.model.queue("researcher", CLOSE, LIST, "Closed.")
    said = crew.tell(slack, "@researcher tidy up")
    signature = claude.signature
    monkeypatch.setattr(claude, "signature", lambda blocks: signature([*blocks, "a new release of ours"]))
    crew.press(slack, question(slack, said), "Approve")
    assert slack.texts(said)[-1] == "Closed."
    assert server.refusals
    assert api == "anthropic" or len(server.refusals) == 1  # the library has Anthropic drop it, at each turn


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
@pytest.mark.parametrize("page_chars", [2_000, 12_000])
def test_ten_tool_calls_cost_at_most_035_of_what_they_would_uncached(crew, web, use, api, server, internet, page_chars):
    use(api)
    crew.configure(bots=BOTS | {"researcher": {"tools": ["fetch"]}})
    urls = [f"https://example.com/{n}" for n in range(10)]
    internet.pages = {url.removeprefix("https://"): f"<p>{url} {'word ' * (page_chars // 5)}</p>" for url in urls}
    crew.model.queue("researcher", *(Use("fetch_page", url=url) for url in urls), "All read.")
    assert web.texts(crew.tell(web, f"@researcher read {' '.join(urls)}"))[0].startswith("All read.")
    assert all(len(output) > page_chars * 0.9 for output in crew.model.calls[-1].outputs)
    assert server.cache.billed / server.cache.without_it <= 0.35


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
def test_a_conversations_history_is_read_from_the_cache(crew, web, use, api, server):
    use(api)
    root = crew.tell(web, "@writer " + "word " * 1_000)
    crew.tell(web, "and then?", after=root)
    billed, whole = server.cache.billed, server.cache.without_it
    crew.tell(web, "and after that?", after=root)
    assert (server.cache.billed - billed) / (server.cache.without_it - whole) < 0.8


def test_a_server_that_refuses_a_forced_tool_is_asked_without_force(crew, web, use, server):
    use()
    will_plan(crew.model, Refuse(400, "this model does not support this tool_choice"), planned("researcher", "writer"))
    assert "THE-GOAL" in web.texts(crew.tell(web, "the report"))[0]
    assert [request.fields["tool_choice"] for request in server.requests[1:]] == ["required", "auto"]


@pytest.mark.parametrize("ending", ["Approve", "stop"])
def test_a_step_that_has_ended_keeps_no_copy_of_a_message_that_is_then_deleted(crew, slack, grant, ending):
    grant("tracker")
    root = crew.tell(slack, "@writer hello")
    secret = crew.tell(slack, "my password is HUNTER2", "bob", after=root, mention=False)
    crew.model.queue("researcher", CLOSE, "Closed.")
    said = crew.tell(slack, "@researcher tidy up", after=root)
    crew.tell(slack, "stop", after=root) if ending == "stop" else crew.press(slack, question(slack, said), ending)
    assert "HUNTER2" in crew.model.last("researcher").user
    crew.deliver(slack, slack.delete(secret))
    assert [key for key, row in crew.table.rows.items() if b"HUNTER2" in row.body] == []
