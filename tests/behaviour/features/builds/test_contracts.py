import pytest

from tests.builds import PROGRAM, SITE, contracted
from tests.crews import question
from tests.fakes.models import Use
from threadcrew.domain.builds.contracts import Abilities


def test_the_contract_shows_all_that_will_run_and_nothing_runs_before_its_yes(crew, chat, host, report, ask):
    page = {"name": "ADDING", "acts": [{"do": "fill", "on": "Entry", "text": "milk"}, {"do": "click", "on": "Add"}]}
    checks = [page | {"expect": "1 entry"}, {"name": "SMALL", "command": "test -s  dist/app.js"}]
    _, post = ask(report()[0], contracted(build="make", test="make test", checks=checks))
    for words in ("an online preview", "THE-FEATURE", "THE-SAFETY-BOUNDS", "in a sandbox (bubblewrap)", "phone size"):
        assert words in post.text
    assert "open /, type “milk” into “Entry”, click “Add”, and it shows “1 entry”" in post.text
    assert post.code[-1] == "# build\nmake\n# test\nmake test\n# check 2\ntest -s  dist/app.js"
    assert "cannot be done" not in post.text

    crew.press(chat, post, "Build", "bob")
    assert host.taken == []
    crew.press(chat, post, "Build")
    assert host.held[0].work.order.contract.checks[1].command == "test -s  dist/app.js"


@pytest.mark.parametrize(
    ("changes", "abilities", "words", "mode"),
    [
        ({"target": "server", "start": "./serve"}, {}, "An app with a back end arrives as a package", "package"),
        ({"mode": "publication"}, {}, "has no command that could publish", "preview"),
        ({"target": "other", "mode": "package", "checks": []}, {}, "no checker for this kind", "package"),
        ({}, {"browser": False}, "has no browser", "preview"),
        ({}, {"sandbox": ""}, "with no sandbox", "preview"),
        ({}, {"sandbox": "bubblewrap (shared network)"}, "its LAN included", "preview"),
    ],
)
def test_it_says_up_front_what_cannot_be_done_or_verified(crew, host, report, ask, changes, abilities, words, mode):
    host.builds = host.builds.replace(**abilities)
    host.sync()
    said, post = ask(report()[0], contracted(**changes))
    assert ("What cannot be done or verified" in post.text, words in post.text) == (True, True)
    assert crew.task(said).intent.mode == mode


def test_a_contract_is_changed_as_a_plan_is(crew, chat, host, report, ask):
    said, first = ask(report()[0], contracted())
    stale = first.buttons["Build"]
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("builder", contracted(mode="source"))
    crew.tell(chat, "only the source", after=said)
    assert all(words in crew.model.last("builder").user for words in ("only the source", "THE-FEATURE"))
    assert question(chat, said).text.endswith("The delivery")
    crew.press(chat, first, "Build", value=stale)
    assert host.taken == []
    crew.tell(chat, "build it", after=said)
    assert host.held[0].work.order.contract.mode == "source"


@pytest.mark.parametrize(
    "faulty",
    [
        SITE | {"checks": []},
        SITE | {"checks": [{"name": "nothing to see"}]},
        SITE | {"checks": [{"name": "elsewhere", "path": "http://e.example/", "expect": "x"}]},
        SITE | {"folder": "../.."},
        SITE | {"name": "../todo"},
        SITE | {"bounds": " "},
        SITE | {"usage": ""},
        SITE | {"test": ""},
        SITE | {"checks": [{"name": "stray", "feature": "another", "expect": "x"}]},
        PROGRAM | {"checks": [{"name": "deaf", "command": "./todo add milk", "input": "milk", "expect": "Added"}]},
        PROGRAM | {"start": ""},
        PROGRAM | {"checks": SITE["checks"]},
    ],
)
def test_a_contract_that_cannot_be_checked_goes_back_once(crew, chat, host, report, ask, faulty):
    said, post = ask(report()[0], contracted(faulty), contracted(faulty))
    assert "That failed" in crew.model.last("builder").user
    assert (post, "Nothing is built" in chat.texts(said)[-1]) == (None, True)


@pytest.mark.parametrize("lacking", ["configuration", "capability"])
def test_with_no_host_that_builds_it_says_how_to_add_one(crew, chat, host, report, ask, lacking):
    if lacking == "configuration":
        crew.configure(
            builds={}, bots={"researcher": {}, "writer": {}, "coder": {"host": "laptop", "roles": ["member"]}}
        )
    else:
        host.builds = None
        host.sync()
    said, post = ask(report()[0])
    assert (post, "threadcrew hosts add" in chat.texts(said)[-1]) == (None, True)


def test_the_builders_rules_hold_at_the_draft_the_yes_and_each_round(crew, chat, host, report, ask, build):
    running = build()
    _, post = ask(report()[0], contracted())
    crew.configure(builds={"hosts": ["laptop"], "people": ["U0BOB"]})
    assert "you may not use @builder" in chat.texts(ask(report()[0])[0])[-1]
    crew.press(chat, post, "Build")
    assert "you may not use @builder" in chat.ephemeral_messages[-1][1]
    host.check("start")
    assert ("you may not use @builder" in chat.texts(running)[-1], host.held) == (True, [])


def test_the_host_that_can_do_most_is_chosen(crew, host, report, ask):
    crew.configure(builds={"hosts": ["bare", "laptop"], "roles": ["member"]})
    bare = type(host)(crew, "bare", bots=(), builds=Abilities())
    bare.pair()
    bare.connect()
    assert crew.task(ask(report()[0], contracted())[0]).intent.host == "laptop"
