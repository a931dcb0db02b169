"""Who may create bots, and what a new bot may be given."""

import pytest

from tests.designs import change, create, design
from tests.fakes.host import FakeHost
from tests.simulation import MODEL
from threadcrew.tasks import bot_resolution, bot_versions
from threadcrew.tasks.commits import commit


@pytest.fixture
def permission_sources(crew, tmp_path):
    """`archivist` is for everyone, `lawyer` for Alice alone, and `spy` is in another room."""
    bots = {}
    for name, rules in {"archivist": {}, "lawyer": {"people": ["U0ALICE"]}, "spy": {"rooms": ["C0OTHER"]}}.items():
        (skill := tmp_path / f"{name}-skill").mkdir()
        (skill / "SKILL.md").write_text(f"---\nname: {name}-skill\ndescription: How the {name} works.\n---\nSteps.")
        (document := tmp_path / f"{name}.md").write_text(f"What the {name} knows.")
        bots[name] = rules | {"skills": [str(skill)], "knowledge": [str(document)]}
    bots["archivist"] |= {"tools": ["wiki.read_page"]}
    bots["lawyer"] |= {"tools": ["wiki"], "model": "dear"}
    bots["spy"] |= {"tools": ["fetch"]}
    crew.configure(bots=bots, mcp={"wiki": {"url": "http://127.0.0.1:9/mcp"}}, models={"default": MODEL, "dear": MODEL})
    return bots


def as_it_runs(crew, slack, name, author="alice"):
    task = crew.task(crew.tell(slack, f"@{name} hi", author))
    return bot_resolution.bot(crew.store, task, bot_resolution.card(crew.store, task))


def test_only_owners_may_create_bots_until_they_say_who_else(crew, slack, ask):
    crew.configure(new_bots={}, slack=slack.config | {"owners": ["U0CAROL"]})
    said, post = ask(create("linter", existing="editor"))
    assert post is None
    assert ("may not create bots" in slack.texts(said)[-1], "@editor may already" in slack.texts(said)[-1]) == (
        True,
        True,
    )
    assert ask(create("linter"), author="carol")[1]

    crew.configure(new_bots={"people": ["U0ALICE"]})
    assert (bool(ask(create("linter"))[1]), bool(ask(create("linter"), author="bob")[1])) == (True, False)
    batch = crew.store.batch(crew.clock())
    batch.put_person(crew.store.people.get("slack:U0BOB").replace(creates_bots=True))
    batch.commit()
    assert ask(create("linter"), author="bob")[1]


def test_a_permission_that_is_taken_away_before_the_yes_holds(crew, slack, ask, names):
    said, post = ask(create("linter"))
    crew.configure(new_bots={})
    crew.press(slack, post, "Create")
    assert (names(), "may not create bots" in slack.texts(said)[-1], "linter" in crew.model.bots) == ([], True, False)


def test_one_person_can_create_only_so_many(crew, slack, ask, make):
    crew.configure(limits={"bots_per_author": 2})
    make("first")
    assert "at most 2 bots" in slack.texts(ask(create("second", "third"))[0])[-1]
    assert ask(create("second", "third"), author="bob")[1]


def test_the_designer_is_shown_only_what_its_author_may_use(crew, ask, permission_sources):
    ask(create("linter"), author="bob")
    allowance = crew.model.last("designer").user.partition("<allowance>")[2]
    assert all(name in allowance for name in ("archivist-skill", "archivist.md", "wiki.read_page"))
    assert not any(name in allowance for name in ("lawyer", "spy", "fetch", '"wiki"', "dear"))


@pytest.mark.parametrize(
    "wanted",
    [
        {"tools": ["wiki"]},
        {"tools": ["wiki.delete_page"]},
        {"tools": ["fetch"]},
        {"skills": ["lawyer-skill"]},
        {"knowledge": ["spy.md"]},
        {"model": "dear"},
        {"host": "laptop"},
    ],
    ids=str,
)
def test_a_new_bot_never_gets_more_than_its_creator_may_use(crew, slack, ask, permission_sources, wanted):
    said, post = ask(*[create(design("linter", **wanted))] * 2, author="bob")
    assert (post, "may not be given" in slack.texts(said)[-1]) == (None, True)


def test_it_gets_what_was_granted_and_nothing_else(crew, slack, make, permission_sources):
    make(design("linter", skills=["archivist-skill"], knowledge=["archivist.md"]))
    bot, source = as_it_runs(crew, slack, "linter", "bob"), crew.store.bots.get("archivist")
    assert (bot.skills, bot.knowledge, bot.tools) == (source.skills, source.knowledge, ())


def test_what_is_kept_to_some_people_keeps_the_new_bot_to_its_creator(crew, slack, make, permission_sources):
    make(design("paralegal", knowledge=["lawyer.md"], model="dear"))
    assert slack.showing("only you")
    assert as_it_runs(crew, slack, "paralegal").model == "dear"
    assert "you may not use @paralegal" in slack.texts(crew.tell(slack, "@paralegal hi", "bob"))[0]


def test_a_change_cannot_give_a_bot_of_the_whole_room_what_is_kept_to_some(crew, slack, make, ask, permission_sources):
    make("linter")
    opening, giving = change("linter", knowledge=["lawyer.md"])
    said, post = ask(opening, giving, giving)
    assert (post, "may not be given lawyer.md" in slack.texts(said)[-1]) == (None, True)


def test_a_tool_keeps_its_approvers(crew, slack, ask, permission_sources):
    permission_sources["archivist"]["approvers"] = ["U0CAROL"]
    crew.configure(bots=permission_sources)
    said, post = ask(create(design("linter", tools=["wiki.read_page"])), author="bob")
    assert "U0CAROL" in post.text
    assert crew.task(said).intent.blueprints[0].bot_version.card.approvers == ("U0CAROL",)


@pytest.mark.parametrize("rule", [{"people": ["U0BOB"]}, {"enabled": False}, {"approvers": ["U0CAROL"]}], ids=str)
def test_what_its_creator_loses_it_loses_too(crew, slack, make, permission_sources, rule):
    make(design("linter", knowledge=["archivist.md"]))
    crew.configure(bots=permission_sources | {"archivist": permission_sources["archivist"] | rule})
    assert as_it_runs(crew, slack, "linter").knowledge == ()


def test_a_created_bot_passes_nothing_on(crew, slack, make, ask, permission_sources):
    make(design("linter", knowledge=["archivist.md"]))
    crew.configure(bots={})
    assert ask(*[create(design("heir", knowledge=["archivist.md"]))] * 2)[1] is None


def test_the_designer_is_not_shown_the_card_of_a_bot_that_its_author_may_not_use(crew, ask):
    crew.configure(bots={"lawyer": {"card": "KEPT-CARD", "people": ["U0ALICE"]}, "writer": {"card": "OPEN-CARD"}})
    ask(create("linter"), author="bob")
    assert "<bots>\nlawyer\nwriter: OPEN-CARD\n</bots>" in crew.model.last("designer").user


def test_of_two_documents_of_one_name_it_always_gets_the_same(crew, slack, make, tmp_path, monkeypatch):
    bots = {"archivist": {}, "scout": {"tools": ["fetch"]}}
    for name, bot in bots.items():
        (document := tmp_path / name / "notes.md").parent.mkdir()
        document.write_text(f"What the {name} knows.")
        bot["knowledge"] = [str(document)]
    crew.configure(bots=bots)
    make(design("linter", tools=["fetch"], knowledge=["notes.md"]))
    first, get_many = as_it_runs(crew, slack, "linter").knowledge, crew.table.get_many
    monkeypatch.setattr(crew.table, "get_many", lambda keys: dict(reversed(get_many(keys).items())))  # as DynamoDB may
    assert as_it_runs(crew, slack, "linter").knowledge == first == crew.store.bots.get("linter").knowledge


@pytest.fixture
def granted(crew, make, permission_sources):
    """Alice's linter, to which an owner has given a tool in the console."""
    make("linter")
    (version,) = crew.store.bot_versions.present([crew.store.bots.cards_named(["linter"])["linter"]])
    version = version.replace(bot=version.bot.replace(tools=("fetch",), lenders=None))
    commit(crew.deployment, lambda at: bot_versions.publish(at, version))


def test_after_an_owners_grant_its_creator_still_cannot_give_it_what_belongs_to_another_room(slack, ask, granted):
    opening, giving = change("linter", knowledge=["spy.md"])
    said, post = ask(opening, giving, giving, room="C0OTHER")
    assert (post, "may not be given spy.md" in slack.texts(said)[-1]) == (None, True)


def test_a_change_does_not_give_what_was_taken_away_before_the_yes(crew, slack, ask, permission_sources, granted):
    said, post = ask(*change("linter", knowledge=["archivist.md"]))
    crew.configure(bots=permission_sources | {"archivist": permission_sources["archivist"] | {"people": ["U0BOB"]}})
    crew.press(slack, post, "Apply")
    assert ("may no longer be given" in slack.texts(said)[-1], crew.store.bots.get("linter").knowledge) == (True, ())

    crew.press(slack, ask(*change("linter", card="Lints."))[1], "Apply")
    assert (len(slack.showing("now at version 3")), crew.store.bots.get("linter").tools) == (1, ("fetch",))


@pytest.fixture
def host(crew):
    crew.configure(bots={"coder": {"host": "laptop", "people": ["U0ALICE"]}})
    host = FakeHost(crew, takes_bots=True)
    host.pair()
    host.connect()
    return host


def test_a_bot_on_a_host_has_its_trial_there_and_lasts_while_its_creator_may_use_the_host(
    crew, slack, host, make, names
):
    make(design("tester", host="laptop"))
    assert (host.held[0].work.request.endswith("TRIAL-tester\n</request>"), names()) == (True, [])
    host.finish("All green.")
    assert "All green." in slack.showing("is ready")[0].text

    crew.configure(bots={"coder": {"host": "laptop", "people": ["U0BOB"]}})
    said = crew.tell(slack, "@tester run them")
    assert ("may no longer use the host" in slack.texts(said)[-1], host.held) == (True, [])


def test_a_host_that_takes_no_bots_is_not_offered(crew, slack, host, ask):
    host.takes_bots = False
    host.sync()
    assert ask(*[create(design("tester", host="laptop"))] * 2)[1] is None
    assert "laptop" not in crew.model.calls[1].user
