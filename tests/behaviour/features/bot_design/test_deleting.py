import pytest

from tests.crews import question
from tests.designs import about
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew.domain.bots.bot import Memory


@pytest.fixture
def linter(crew, slack, make):
    """Alice's, with a memory, and a place in a second room."""
    crew.configure(slack=slack.config | {"owners": ["U0CAROL"]})
    said = make("linter")
    card = crew.store.bots.cards_named(["linter"])["linter"]
    batch = crew.store.batch(crew.clock())
    batch.put_memory(Memory(card.id, "m1", "OLD-MEMORY", crew.task(said).address.room_key))
    batch.commit()
    crew.tell(slack, "bots add linter", "carol", room="C0OTHER")
    assert slack.texts(crew.tell(slack, "@linter hi", room="C0OTHER")) == ["linter answers: hi"]
    return card


def test_a_persons_own_bot_is_deleted_wholly_after_a_confirmation(crew, slack, ask, linter, names):
    said, post = ask(about("delete", "linter"))
    assert names() == ["linter"]
    crew.press(slack, post, "Delete")
    assert "@linter is deleted" in slack.texts(said)[-1]
    assert "no bot named @linter" in slack.texts(crew.tell(slack, "@linter hi"))[0]

    crew.wait(60)
    kept = {key: row for key, row in crew.table.rows.items() if not key.partition.startswith("TASK#")}
    assert [key for key, row in kept.items() if linter.id in f"{key}{row.body}"] == []
    assert (crew.store.bots.get("linter"), crew.unfinished()) == (None, [])


def test_a_later_bot_of_the_same_name_inherits_nothing_even_before_the_erasure(crew, slack, ask, make, linter):
    crew.press(slack, ask(about("delete", "linter"))[1], "Delete")
    make("linter", author="bob")
    crew.tell(slack, "@linter hi")
    assert "OLD-MEMORY" not in crew.model.last("linter").user + crew.model.last("linter").system
    assert "no bot named @linter" in slack.texts(crew.tell(slack, "@linter hi", room="C0OTHER"))[0]
    crew.wait(120)
    assert slack.texts(crew.tell(slack, "@linter hi")) == ["linter answers: hi"]


@pytest.mark.parametrize("author", ["bob", "carol"])
@pytest.mark.parametrize(("bot", "words"), [("linter", "You did not create"), ("editor", "from the configuration")])
def test_another_persons_bot_or_a_configured_one_is_refused_even_to_an_owner(
    crew, slack, ask, linter, author, bot, words
):
    said, post = ask(about("delete", bot), author=author)
    assert (post, words in slack.texts(said)[-1], bool(crew.store.bots.get(bot))) == (None, True, True)


def test_a_bot_of_another_room_is_not_even_named(slack, ask, linter):
    said, _ = ask(about("delete", "linter"), author="bob", room="C0THIRD")
    assert slack.texts(said)[-1].startswith("There is no bot named @linter. Closest: @")
    assert slack.texts(said)[-1].count("linter") == 1


def test_an_old_confirmation_does_not_delete_a_new_bot_of_that_name(crew, slack, ask, make, linter, names):
    said, old = ask(about("delete", "linter"))
    crew.press(slack, ask(about("delete", "linter"))[1], "Delete")
    make("linter")
    crew.press(slack, old, "Delete")
    assert (names(), "nothing was done" in slack.texts(said)[-1]) == (["linter"], True)


def test_a_conversation_in_which_it_last_answered_goes_back_to_the_concierge(crew, slack, ask, linter):
    said = crew.tell(slack, "@linter hi")
    crew.press(slack, ask(about("delete", "linter"))[1], "Delete")
    assert slack.texts(crew.tell(slack, "and now?", after=said))[-1] == "concierge answers: and now?"


def test_the_question_lists_the_askers_schedules_that_will_stop_and_only_counts_another_rooms(crew, slack, ask, linter):
    def schedule(bot, **where):
        will_draft(crew.model, scheduled(bots=[bot]))
        said = crew.tell(slack, ASKING, **where)
        crew.press(slack, question(slack, said), "Schedule")
        return crew.task(said).id

    made = [schedule("linter"), schedule("linter", room="C0OTHER"), schedule("writer")]
    _, post = ask(about("delete", "linter"))
    assert [each in post.text for each in made] == [True, False, False]
    assert ("Every schedule that names it stops" in post.text, "1 in other rooms" in post.text) == (True, True)
