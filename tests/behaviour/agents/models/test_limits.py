"""A request that is too long for a model, and an answer that is."""

import re

import pytest

from tests.crews import planned, will_plan
from tests.fakes.chat import Sent
from tests.fakes.models import CutOff, Slowly, Use
from tests.fakes.providers.chat import streamed
from tests.simulation import BOTS, MODEL

CUT, SHORTENED = "left out to fit your context", "material was shortened"


@pytest.fixture
def long_thread(crew, slack):
    crew.model.queue("concierge", *["Noted."] * 5)
    root = None
    for n in range(5):
        root = crew.tell(slack, f"START-{n} {'word ' * 200}MIDDLE-{n} {'word ' * 200}END-{n}", after=root)
    return root


def test_older_material_is_shortened_with_a_note_and_the_model_asked_again(crew, slack, long_thread, use, api, server):
    use(api)
    server.context_chars = 9_000
    text = slack.texts(crew.tell(slack, "THE-REQUEST " + "detail " * 100, after=long_thread))[-1]
    (call,) = crew.model.calls
    assert (text.startswith("concierge answers"), SHORTENED in text) == (True, True)
    assert call.request == ("THE-REQUEST " + "detail " * 100).strip()
    assert [words in call.user for words in ("START-0", "MIDDLE-0", CUT, "END-0")] == [True, False, True, True]


def test_with_context_tokens_no_request_is_too_long_in_the_first_place(crew, slack, long_thread, use, server):
    use(context_tokens=4_000)
    text = slack.texts(crew.tell(slack, "and so? " + "detail " * 500, after=long_thread))[-1]
    assert (crew.model.bots.count("concierge"), SHORTENED in text) == (1, True)
    assert 6_000 < max(call.size for call in crew.model.calls) < 12_000


def test_what_fits_is_left_whole(crew, slack, long_thread, use):
    use(context_tokens=32_000)
    assert slack.texts(crew.tell(slack, "and so?", after=long_thread))[-1] == "concierge answers: and so?"
    assert "MIDDLE-0" in crew.model.calls[0].user


def test_a_large_file_is_shortened_in_its_middle_and_stays_in_its_fence(crew, slack, use, server):
    use()
    server.context_chars = 20_000
    crew.tell(
        slack, "@writer sum up", files=[Sent("log.txt", b"a line of the log\n" * 10_000 + b"FATAL", "text/plain")]
    )
    (call,) = crew.model.calls
    assert re.search(rf"(?s){CUT}.*FATAL\n</attachment>", call.user)
    assert 10_000 < len(call.user) < 20_000


@pytest.mark.filterwarnings("ignore:.*rejected a replayed thinking block")
def test_old_tool_outputs_give_way_to_the_newest(crew, web, use, api, server, internet):
    use(api)
    crew.configure(bots=BOTS | {"researcher": {"tools": ["fetch"]}})
    urls = [f"https://example.com/{n}" for n in range(4)]
    internet.pages = {url.removeprefix("https://"): f"<p>{'word ' * 750}THE-MIDDLE {'word ' * 750}</p>" for url in urls}
    server.context_chars = 30_000
    crew.model.queue("researcher", *(Use("fetch_page", url=url) for url in urls), "All read.")
    (text,) = web.texts(crew.tell(web, f"@researcher read {' '.join(urls)}"))
    assert (text.startswith("All read."), SHORTENED in text) == (True, True)
    assert ["THE-MIDDLE" in output for output in crew.model.calls[-1].outputs] == [False, False, False, True]


def test_the_reports_material_is_shortened_too(crew, web, use, server):
    use()
    crew.model.queue("researcher", "Finding. " * 3_000)
    server.context_chars = 12_000
    report = web.texts(crew.tell(web, "@researcher @writer go"))[-1]
    assert ("THE-RESULT" in report, SHORTENED in report) == (True, True)


def test_a_request_that_cannot_fit_pauses_at_once_and_says_why(crew, web, use, server):
    use()
    server.context_chars = 5_000
    said = crew.tell(web, "word " * 2_000)
    assert ("request is too long for the model" in web.texts(said)[0], crew.task(said).attempts) == (True, 1)


def test_an_answer_at_the_token_limit_is_continued(crew, web, use, api):
    use(api)
    parts = CutOff("Run this:\n```python\ndef f():\n    ret"), CutOff("return 1\n```\nIt gives on"), "It gives one."
    crew.model.queue("writer", *parts)
    assert web.texts(crew.tell(web, "@writer code")) == [
        "Run this:\n```python\ndef f():\n    return 1\n```\nIt gives one."
    ]
    assert [len(call.notes) for call in crew.model.calls] == [0, 1, 2]


def test_the_answer_goes_on_streaming_while_it_is_continued(crew, slack):
    crew.model.queue("writer", CutOff("One.\nTw"), Slowly("Two. ", 5, "Three. ", 5, "Four."))
    crew.tell(slack, "@writer count")
    (post,) = slack.posts
    assert (post.versions[0], post.text) == ("One.\nTwo. Three.", "One.\nTwo. Three. Four.")


@pytest.mark.parametrize(
    ("later", "text"),
    [
        ([CutOff("Two.\nThr"), CutOff("Three.\nFo")], "One.\nTwo.\nThree.\nFo"),
        ([CutOff("One.\nTw")], "One.\nTw"),
        ([503], "One.\nTw"),
        ([""], "One.\nTw"),
    ],
    ids=["without end", "begins again", "fails", "says nothing"],
)
def test_one_that_cannot_be_finished_is_posted_with_a_note(crew, web, later, text):
    crew.model.queue("writer", CutOff("One.\nTw"), *later)
    said = crew.tell(web, "@writer count")
    assert web.texts(said) == [f"{text}\n\nThe answer ends here, because it reached the model's token limit."]
    assert (crew.task(said).state, len(crew.model.calls)) == ("done", 1 + len(later))


@pytest.mark.parametrize(
    ("written", "closing"),
    [("Run:\n```sh\nmake te", "\n```"), ("1. ~~~\n   make te", "\n   ~~~"), ("```\nmake\n```\nThen `a` te", "")],
)
def test_the_note_is_not_swallowed_by_a_code_block_that_was_cut_off(crew, web, written, closing):
    crew.configure(models={"default": MODEL | {"max_tokens": 100}})
    crew.model.reply = CutOff(written)
    assert web.texts(crew.tell(web, "how?"))[0].startswith(f"{written}{closing}\n\nThe answer ends here")


def test_one_that_reaches_a_configured_max_tokens_is_not_continued(crew, web):
    crew.configure(models={"default": MODEL | {"max_tokens": 100}})
    crew.model.reply = CutOff("Chapter one")
    (text,) = web.texts(crew.tell(web, "a story"))
    assert (text.startswith("Chapter one\n"), "token limit" in text, len(crew.model.calls)) == (True, True, 1)


@pytest.mark.parametrize("written", ["", "<think>Let me think about"])
def test_a_limit_that_went_on_reasoning_is_paid_for_once_and_names_its_keys(crew, web, written):
    crew.model.reply = CutOff(written)
    said = crew.tell(web, "a riddle")
    crew.wait(60)
    (text,) = web.texts(said)
    assert ("`max_tokens`" in text, "`reasoning_effort`" in text, len(crew.model.calls)) == (True, True, 1)


def test_a_call_that_is_cut_off_is_never_made_and_is_asked_for_once_more(crew, web):
    crew.model.reply = CutOff('<tool_call>\n{"name": "remember", "arguments": {"text": "Likes')
    said = crew.tell(web, "@writer note this")
    crew.wait(60)
    assert ("token limit" in web.texts(said)[0], "much shorter" in crew.model.calls[1].notes[0]) == (True, True)
    assert len(crew.model.calls) == 2


def test_a_plan_that_is_cut_off_is_asked_for_shorter(crew, web):
    will_plan(crew.model, CutOff('{"kind": "crew", "goal": "To'), planned("researcher", "writer"))
    assert "THE-GOAL" in web.texts(crew.tell(web, "the report"))[0]
    assert "much shorter" in crew.model.last("planner").user


def test_a_report_whose_call_is_cut_off_on_the_wire_is_posted_as_words(crew, web, use, server):
    use()
    function, respond = {"name": "final_report", "arguments": '{"result": "# Findings\\n\\nSales ro'}, server.respond
    cut = {"content": None, "tool_calls": [{"id": "t1", "type": "function", "function": function}]}
    server.respond = lambda request: streamed(cut, "length") if b"final_report" in request.raw else respond(request)
    assert "# Findings\n\nSales ro\n\nThe answer ends here" in web.texts(crew.tell(web, "@researcher @writer go"))[-1]


def test_markup_in_a_code_block_that_is_continued_stays(crew, web):
    crew.model.queue(
        "writer", CutOff("So:\n```\nfirst\nsec"), 'second\n<tool_call>{"name": "x", "arguments": {}}</tool_call>\n```'
    )
    assert web.texts(crew.tell(web, "@writer how?"))[0].endswith("</tool_call>\n```")
