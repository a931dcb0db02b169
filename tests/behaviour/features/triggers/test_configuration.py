from functools import partial

import pytest
from pydantic import ValidationError

from tests.triggers import SECRET, fire, section
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.triggers.posts import MOST_IN_A_ROOM
from threadcrew.features.triggers import operations
from threadcrew.tasks.commits import commit
from threadcrew_infra.problem import Problem


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"when": "run.result = 'failed'"}, "its filter is not JMESPath .* such as status == 'failed'"),
        ({"key": "(" * 900}, "its key is not JMESPath"),
        ({"room": "#general"}, "such as slack:C012AB3CD"),
        ({"room": "discord:1", "as": "discord:1"}, "discord is not connected"),
        ({"as": "slack:alice"}, "write the person's id"),
        ({"as": "web:alice"}, "the room is on slack"),
        ({"request": "@writter Look."}, "use one of: writer"),
        ({"request": "@writer"}, "asks nothing"),
        ({"request": "@writer " + "a" * 4_000}, "more than 4,000 characters"),
        ({"webhook": None}, "a trigger has one source"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(crew, slack, changes, advice):
    with pytest.raises(ValidationError, match=advice):
        crew.configure(triggers={"ci": section(**changes)})


def test_a_telegram_chat_is_never_taken_for_a_room_of_another(crew, telegram):
    chat = {"room": "telegram:-100200", "as": "telegram:1234567"}
    crew.configure(telegram=telegram.config | {"chats": [-100100]}, triggers={"ci": section(**chat)})
    assert crew.store.triggers.get("ci").address == Address("telegram", "-100200", "-100200")


def test_applying_encrypts_the_secret_keeps_a_pause_and_deletes_what_is_gone(crew, slack):
    crew.configure(triggers={"ci": section()})
    commit(crew.deployment, partial(operations.pause, trigger=crew.store.triggers.get("ci"), actor=None))
    crew.configure(triggers={"ci": section(when="failed")})
    changed = crew.store.triggers.get("ci")
    crew.configure()
    assert (crew.store.triggers.get("ci"), changed.state, changed.when) == (changed, "paused", "failed")
    assert crew.secret_store.decrypt_text(changed.sealed_secret, "trigger") == SECRET
    assert not any(SECRET.encode() in row.body for row in crew.table.rows.values())
    assert fire(crew, {"failed": True}).outcome == "refused"
    crew.configure(triggers={})
    assert crew.store.triggers.all() == []


def test_applying_neither_deletes_nor_replaces_a_trigger_that_someone_has_made(crew, slack):
    crew.configure(triggers={"ci": section()})
    made = crew.store.triggers.get("ci").replace(name="made", made_by=Author("U0OLIVIA", "Olivia"), version=0)
    commit(crew.deployment, partial(operations.save, trigger=made))
    crew.configure(triggers={})
    with pytest.raises(Problem, match=r"another trigger is named made\. Those that people have made"):
        crew.configure(triggers={"made": section()})
    assert crew.store.triggers.all() == [made.replace(version=1)]


def test_a_rooms_limit_counts_the_configured_triggers_with_those_that_people_have_made(crew, slack):
    sections = {f"on-{number}": section(webhook=None, messages={"matching": "INC"}) for number in range(MOST_IN_A_ROOM)}
    with pytest.raises(ValidationError, match="a room takes 10"):
        crew.configure(triggers=sections | {"more": sections["on-0"]})
    crew.configure(triggers={"on-0": sections["on-0"]})
    made = crew.store.triggers.get("on-0").replace(name="made", made_by=Author("U0OLIVIA", "Olivia"), version=0)
    commit(crew.deployment, partial(operations.save, trigger=made))
    with pytest.raises(Problem, match=r"triggers\.on-1: a room takes 10"):
        crew.configure(triggers=sections)
    assert [each.name for each in crew.store.triggers.all()] == ["made", "on-0"]
