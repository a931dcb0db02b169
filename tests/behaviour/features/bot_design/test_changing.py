import pytest

from tests.crews import question
from tests.designs import about, change, design
from tests.fakes.models import Use
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch

STRICTER = [{"old": "Be the editor.", "new": "Be the strict editor."}]


@pytest.fixture(autouse=True)
def _carol_is_an_owner(crew, slack):
    crew.configure(slack=slack.config | {"owners": ["U0CAROL"]})


@pytest.fixture
def revise(crew, slack, ask):
    def revise(*replies, author="carol"):
        said, post = ask(*replies, author=author)
        crew.press(slack, post, "Apply", author)
        return said

    return revise


def persona(crew, slack, bot="editor"):
    crew.tell(slack, f"@{bot} hi")
    return crew.model.last(bot).system


def test_a_change_is_a_difference_to_confirm_a_new_version_and_a_way_back(crew, slack, ask, revise):
    said, post = ask(*change("editor", instructions=STRICTER), author="carol")
    assert "-  Be the editor.\n+  Be the strict editor." in post.code[0]
    assert "strict" not in persona(crew, slack)

    crew.press(slack, post, "Apply", "carol")
    assert "now at version 2" in slack.texts(said)[-1]
    assert "strict" in persona(crew, slack)

    assert "now at version 3" in slack.texts(revise(about("restore", "editor")))[-1]
    assert "strict" not in persona(crew, slack)


def test_a_difference_can_be_changed_before_it_is_applied(crew, slack, ask):
    said, _ = ask(*change("editor", instructions=STRICTER), author="carol")
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("designer", change("editor", instructions=[{"old": "", "new": "Be kind."}])[1])
    crew.tell(slack, "but kind", "carol", after=said)
    crew.press(slack, question(slack, said), "Apply", "carol")
    assert crew.store.bots.get("editor").instructions == "Be the strict editor.\nBe kind."


def test_a_running_task_keeps_the_version_that_it_began_with(crew, slack, revise):
    crew.tell(slack, "@writer @editor a poem", hold=Dispatch)
    (first_step,) = crew.signals
    crew.signals.clear()
    revise(*change("editor", instructions=STRICTER))
    crew.act_on(first_step)
    crew.settle()
    assert "Be the editor." in crew.model.last("editor").system
    assert "strict" in persona(crew, slack)


def test_only_its_creator_or_an_owner_changes_a_bot_or_has_it_opened(crew, slack, ask, make, revise):
    make("linter")
    for bot in ("editor", "linter"):
        said, post = ask(about("open", bot), author="bob")
        assert (post, f"Only whoever created @{bot}" in slack.texts(said)[-1]) == (None, True)
        assert "<definition" not in crew.model.last("designer").user
    for author in ("alice", "carol"):
        revise(*change("linter", card=f"As {author} likes it."), author=author)
    bot_versions = crew.store.bot_versions.of(crew.store.bots.cards_named(["linter"])["linter"].id)
    assert [(each.number, each.card.text) for each in bot_versions] == [
        (3, "As carol likes it."),
        (2, "As alice likes it."),
        (1, "CARD-linter"),
    ]


def test_a_difference_against_an_older_version_is_not_applied(crew, slack, ask, revise):
    said, post = ask(*change("editor", instructions=STRICTER), author="carol")
    revise(*change("editor", card="Edits."))
    crew.press(slack, post, "Apply", "carol")
    assert "has been changed since" in slack.texts(said)[-1]
    assert crew.store.bots.get("editor").instructions == "Be the editor."


def test_a_change_lasts_until_the_bots_own_configuration_changes(crew, slack, revise):
    revise(*change("editor", instructions=STRICTER))
    crew.configure(bots=BOTS | {"other": {}})
    assert "strict" in persona(crew, slack)
    crew.configure(bots=BOTS | {"editor": {"instructions": "Be brief."}})
    assert persona(crew, slack).count("Be brief.") == 1


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        (change("editor"), "would leave @editor as it is"),
        ([about("restore", "editor")], "no such version"),
        ([about("open", "editor")] * 3, "designed nothing"),
        ([about("open", "concierge")], "is built in"),
        ([about("open", "editr")], "Closest: @editor"),
        (
            [about("open", "editor"), *[change("editor", instructions=[{"old": "x y", "new": ""}])[1]] * 2],
            "not in the instructions exactly once",
        ),
    ],
)
def test_a_change_that_cannot_be_made_says_why(slack, ask, replies, words):
    said, post = ask(*replies, author="carol")
    assert (post, words in slack.texts(said)[-1]) == (None, True)


def test_a_way_back_does_not_bring_back_what_is_no_longer_allowed(crew, slack, ask, make, revise):
    crew.configure(new_bots={"roles": ["member"], "tools": ["fetch"]})
    make(design("reader", tools=["fetch"]))
    revise(*change("reader", tools=[]), author="alice")
    crew.configure(new_bots={"roles": ["member"]})
    assert "cannot be restored" in slack.texts(ask(about("restore", "reader"))[0])[-1]
