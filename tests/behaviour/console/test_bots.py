import pytest

from tests.behaviour.console.api_client import refusal
from tests.crews import question
from tests.designs import create, design, will_design
from tests.simulation import BOTS
from threadcrew.console import bots, materials
from threadcrew.tasks import bot_versions
from threadcrew.tasks.transaction import Transaction

TRACKER = {"url": "https://tracker.invalid/mcp", "about": "Incidents.", "api_key": "THE-TRACKERS-KEY"}
SKILL = {"name": "haiku", "description": "For poems.", "files": {"SKILL.md": "Count syllables."}}


def document(name, text="Some words."):
    return {"name": name, "files": {name: text}}


def seen(bot):
    return {"id": bot["id"], "version": bot["version"]}


def changed(bot, **changes):
    return seen(bot) | {"definition": bot["definition"] | changes}


def show(owner, name="writer"):
    return owner.call("GET", f"/bots/{name}")


def save(owner, name="writer", **changes):
    return owner.call("PUT", f"/bots/{name}", json=changed(show(owner, name), **changes))


def make(owner, name, **definition):
    return owner.call("POST", "/bots", json={"name": name, "definition": definition})


def lines(owner, version, since):
    found = owner.call("GET", f"/bots/writer/versions/{version}/differences", params={"since": since})["differences"]
    return {(each["aspect"], each["file"]): [tuple(line.values()) for line in each["lines"]] for each in found}


@pytest.fixture
def asked(crew, slack):
    """Alice asks on Slack for a linter."""

    def asked(**fields):
        will_design(crew.model, create(design("linter", **fields)))
        said = crew.tell(slack, "a bot, please")
        crew.press(slack, question(slack, said), "Create")
        return crew.task(said).id

    crew.configure(new_bots={"roles": ["member"], "tools": ["fetch"]})
    return asked


def test_the_list_says_where_each_bot_comes_from(owner, asked):
    task = asked()
    make(owner, "poet")
    sources = {bot["name"]: tuple(bot["provenance"].values()) for bot in owner.call("GET", "/bots")["bots"]}
    assert [sources[name] for name in ("designer", "writer", "poet", "linter")] == [
        ("built_in", None, None, None),
        ("configuration", None, None, None),
        ("owner", "Olivia", None, None),
        ("asked", "Alice", task, "slack:T0TEST"),
    ]
    spans = owner.call("GET", f"/tasks/{task}")["spans"]
    assert [(span["kind"], span["bot"]) for span in spans][-2:] == [("attempt", "linter"), ("provision", "designer")]


def test_a_saved_version_reaches_the_bot_and_holds_until_its_own_configuration_changes(crew, slack, owner):
    def persona():
        crew.tell(slack, "@writer hi")
        return crew.model.last("writer").system

    assert save(owner, instructions="Rhyme.")["version"] == save(owner, instructions="Rhyme.")["version"] == 2
    crew.configure(bots=BOTS | {"editor": {"card": "Another card."}})
    assert "Rhyme." in persona()
    crew.configure(bots=BOTS | {"writer": {"instructions": "Be brief."}})
    assert "Rhyme." not in persona()
    versions = owner.call("GET", "/bots/writer/versions")["versions"]
    assert [(each["number"], each["by"]) for each in versions] == [(3, ""), (2, "Olivia"), (1, "")]


def test_who_may_ask_holds_at_once(crew, slack, owner):
    save(owner, people=["U0BOB"])
    crew.tell(slack, "@writer hi")
    crew.tell(slack, "@writer hi", "bob")
    assert crew.model.bots == ["writer"]


def test_whatever_is_done_to_a_version_that_is_no_longer_the_present_one_is_refused(crew, owner):
    first = make(owner, "poet")
    save(owner, "poet", card="Theirs.")
    stale = [
        refusal(owner, "PUT", "/bots/poet", json=changed(first, card="Mine.")),
        refusal(owner, "POST", "/bots/poet/versions/1/restore", json=seen(first)),
        refusal(owner, "DELETE", "/bots/poet", params=seen(first)),
    ]
    assert (stale, show(owner, "poet")["definition"]["card"]) == (["stale_version"] * 3, "Theirs.")
    owner.call("DELETE", "/bots/poet", params=seen(show(owner, "poet")))
    assert make(owner, "poet")["version"] == first["version"]
    assert refusal(owner, "PUT", "/bots/poet", json=changed(first, card="Mine.")) == "stale_version"


def test_of_two_saves_at_one_moment_the_second_is_refused(crew, owner):
    def overtake(_):
        crew.table.before_write = lambda _: None
        bot_versions.publish(transaction := Transaction(crew.deployment), bots.present(crew.store, "writer"))
        transaction.commit()

    mine, crew.table.before_write = changed(show(owner), card="Mine."), overtake
    assert refusal(owner, "PUT", "/bots/writer", json=mine) == "stale_version"


def test_versions_differ_by_lines_and_a_restored_one_leaves_access_as_it_is(owner, slack):
    save(owner, instructions="One.\nTwo.", skills=[SKILL])
    save(owner, instructions="One.\n-- Three.", skills=[SKILL | {"files": {"SKILL.md": "Rhyme."}}], people=["U0BOB"])
    found = lines(owner, 3, since=2)
    assert found["instructions", ""] == [("same", "One."), ("removed", "Two."), ("added", "-- Three.")]
    assert found["skills", "haiku/SKILL.md"] == [("removed", "Count syllables."), ("added", "Rhyme.")]

    restored = owner.call("POST", "/bots/writer/versions/2/restore", json=seen(show(owner)))
    assert (restored["version"], list(lines(owner, 4, since=2))) == (4, [("people", "")])
    assert refusal(owner, "POST", "/bots/writer/versions/9/restore", json=seen(restored)) == "no_such_version"


def test_skills_and_documents_are_read_kept_and_removed(owner):
    definition = save(owner, skills=[SKILL], knowledge=[document("a.md"), document("notes/b.md", "乙")])["definition"]
    texts = [owner.call("GET", f"/contents/{each['digest']}")["files"] for each in definition["knowledge"]]
    assert texts == [{"a.md": "Some words."}, {"notes/b.md": "乙"}]
    kept = save(owner, knowledge=definition["knowledge"][1:])["definition"]
    assert (kept["skills"], kept["knowledge"]) == (definition["skills"], definition["knowledge"][1:])


def test_a_bot_that_makes_no_sense_is_refused_and_nothing_is_stored(crew, owner, monkeypatch):
    monkeypatch.setattr(materials, "MAX_MATERIAL_CHARS", 20)
    monkeypatch.setattr(materials, "MAX_KNOWLEDGE_CHARS", 30)
    bot = save(owner, knowledge=[document("a.md", "x" * 20)])
    cases = [
        ({"model": "nowhere"}, "no_such_model"),
        ({"tools": ["search"]}, "no_such_tool"),
        ({"tools": ["fetch.more"]}, "no_such_tool"),
        ({"card": "x" * 2001}, "invalid"),
        ({"roles": ["wizard"]}, "invalid"),
        ({"skills": [SKILL, SKILL]}, "material_name_taken"),
        ({"skills": [SKILL | {"description": " "}]}, "bad_skill"),
        ({"skills": [SKILL | {"files": {"README.md": "No skill."}}]}, "bad_skill"),
        ({"skills": [SKILL | {"files": SKILL["files"] | {"../up": ""}}]}, "bad_path"),
        ({"skills": [SKILL | {"files": SKILL["files"] | {"a": "", "a/b": ""}}]}, "bad_path"),
        ({"skills": [SKILL | {"name": "two words"}]}, "bad_skill"),
        ({"knowledge": [document("/etc/a")]}, "bad_path"),
        ({"knowledge": [document("a"), document("a/b")]}, "bad_path"),
        ({"knowledge": [document("b.md"), document("B.md")]}, "material_name_taken"),
        ({"knowledge": [{"name": "a", "files": {}}]}, "bad_document"),
        ({"knowledge": [{"name": "a", "digest": "0" * 32}]}, "no_such_contents"),
        ({"knowledge": [document("b.md", "x" * 21)]}, "material_too_large"),
        ({"knowledge": [*bot["definition"]["knowledge"], document("b.md")]}, "too_much_knowledge"),
        ({"knowledge": [document(f"{n}.md") for n in range(51)]}, "too_many_materials"),
    ]
    before = dict(crew.table.rows)
    assert [
        (fields, refusal(owner, "PUT", "/bots/writer", json=changed(bot, **fields))) for fields, _ in cases
    ] == cases
    assert crew.table.rows == before


def test_the_tools_on_offer_say_which_need_approval_and_hold_no_key(crew, owner):
    crew.configure(mcp={"tracker": TRACKER | {"read_only": ["list_incidents"]}})
    assert owner.call("GET", "/bot-options")["tools"] == [
        {"name": "fetch", "server": False, "about": "Reads a public web page. Needs no approval.", "read_only": []},
        {"name": "tracker", "server": True, "about": "Incidents.", "read_only": ["list_incidents"]},
    ]
    save(owner, tools=["tracker.close_incident"])
    crew.configure(mcp={})
    assert save(owner, card="Still editable.")["definition"]["tools"] == ["tracker.close_incident"]


def test_a_bot_on_a_host_takes_no_tools(owner, host, slack):
    assert refusal(owner, "PUT", "/bots/coder", json=changed(show(owner, "coder"), tools=["fetch"])) == "runs_on_host"
    assert save(owner, "coder", approvers=["U0BOB"])["host"] == "laptop"


def test_a_new_bot_needs_a_free_name(owner):
    names = {"Writer": "bot_name_taken", "designer": "bot_name_taken", "two words": "bad_bot_name", "": "bad_bot_name"}
    assert {name: refusal(owner, "POST", "/bots", json={"name": name, "definition": {}}) for name in names} == names
    assert show(owner, make(owner, "校对")["name"])["version"] == 1


def test_a_bot_made_here_works_everywhere_outlasts_apply_and_goes_wholly(crew, slack, owner, alice):
    def listed():
        return [bot["name"] for bot in alice.call("GET", "/rooms/alice/bots")["bots"] if bot["state"] == "usable"]

    listed()
    poet = make(owner, "@Poet", instructions="Rhyme.")
    assert "poet" in listed()
    crew.configure()
    assert slack.texts(crew.tell(slack, "@poet hi")) == ["poet answers: hi"]
    alice.call("PUT", "/contacts/bot/poet")
    owner.call("POST", "/bots/poet/memories", json={"room": "shared", "text": "Odes are long."})

    owner.call("DELETE", "/bots/poet", params=seen(poet))
    assert ("poet" in listed(), alice.call("GET", "/contacts")["contacts"]) == (False, [])
    crew.wait(60)
    assert list(crew.store.memories.of(poet["id"])) == []
    assert refusal(owner, "DELETE", "/bots/writer", params=seen(show(owner))) == "configured_bot"


@pytest.mark.parametrize(
    ("changes", "is_still_lent"),
    [
        ({"instructions": "Be strict.", "tools": [], "people": []}, True),
        ({"knowledge": [document("a.md")]}, False),
        ({"people": None}, False),
        ({"people": ["U0ALICE", "U0BOB"]}, False),
        ({"approvers": []}, False),
    ],
)
def test_what_an_owner_adds_to_a_bot_that_was_asked_for_is_their_own_grant(owner, asked, changes, is_still_lent):
    asked(tools=["fetch"])
    assert save(owner, "linter", people=["U0ALICE"], approvers=["U0CAROL"])["lent"]
    assert save(owner, "linter", **changes)["lent"] is is_still_lent


def test_a_borrowed_document_is_no_grant_until_an_owner_gives_more_and_then_stays_as_it_was_last(
    crew, owner, asked, tmp_path
):
    def lend(text):
        (path := tmp_path / "price\u200clist.md").write_text(text)
        crew.configure(bots=BOTS | {"writer": {"knowledge": [str(path)]}})
        return path.name

    asked(knowledge=[lend("Old.")])
    lend("New.")
    assert save(owner, "linter", instructions="Be strict.")["lent"]
    (kept,) = save(owner, "linter", tools=["fetch"])["definition"]["knowledge"]
    assert list(owner.call("GET", f"/contents/{kept['digest']}")["files"].values()) == ["New."]


def test_an_owner_says_who_may_create_bots_under_all_their_identities(crew, slack, owner, link):
    def may():
        will_design(crew.model, create("linter"))
        return crew.task(crew.tell(slack, "a bot, please")).state == "unconfirmed"

    link()
    assert owner.call("PATCH", "/people/web:alice", json={"creates_bots": True})["creates_bots"]
    assert may()
    owner.call("PATCH", "/people/web:alice", json={"creates_bots": False})
    assert not may()
    owner.call("DELETE", "/people/slack:U0BOB")
    assert refusal(owner, "PATCH", "/people/slack:U0BOB", json={"creates_bots": True}) == "person_removed"
