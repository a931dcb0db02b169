import gzip
from types import SimpleNamespace

import msgspec
import pytest

from tests.behaviour.infra.folders import skill, write
from tests.fakes.host import FakeHost
from tests.fakes.models import Use
from tests.simulation import BOTS, MODEL, PREVIEW_URL, Clock, Simulation
from threadcrew.domain.bots.bot import VERSIONS_KEPT, Bot, BotVersion, Contents
from threadcrew.domain.bots.catalog import EVERY_ROOM, Card
from threadcrew.domain.builds.contracts import Abilities
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import MCP_KEY, SEARCH_KEY
from threadcrew.domain.task.attempt_results import Suggest
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.task.intents import Blueprint, Creation
from threadcrew.domain.task.origins import Origin
from threadcrew.store import archive
from threadcrew.store.table import Put
from threadcrew.tasks import bot_versions
from threadcrew.tasks.commits import commit
from threadcrew_infra.exports import transfer
from threadcrew_infra.operations import doctor
from threadcrew_infra.problem import Problem

SECRET = "a-secret-of-the-tests"
TOOLS = {
    "search": {"provider": "searxng", "url": f"http://127.0.0.1:1/{SECRET}", "api_key": SECRET},
    "mcp": {"tracker": {"url": f"http://127.0.0.1:1/mcp?key={SECRET}", "api_key": SECRET}},
}


def texts(crew):
    stored = crew.store.bot_versions.contents(crew.store.bot_versions.digests())
    return sorted(text for each in stored.values() for text in each.files.values())


@pytest.fixture
def imported(run, tmp_path):
    return lambda *options: run("bots", "import", write(tmp_path / "poet", {"SOUL.md": "Rhyme."}), *options)


def test_a_bot_reads_the_skill_and_the_knowledge_that_the_file_names(crew, web, apply, tmp_path):
    write(tmp_path, {"skills/triage/SKILL.md": skill(), "docs/db/failover.md": "Promote the replica."})
    apply(bots={"oncall": {"skills": ["skills"], "knowledge": ["docs"]}})
    crew.model.queue("oncall", Use("load_skill", name="triage"), Use("search_knowledge", query="replica"), "Done.")
    said = crew.tell(web, "@oncall help")
    loaded, found = crew.model.calls[-1].outputs
    assert ("Sort by severity." in loaded, "Promote the replica." in found) == (True, True)
    assert "docs/db/failover.md" in web.texts(said)[0]


def test_each_key_is_stored_with_its_address_and_no_difference_shows_either(crew, run, apply, tmp_path):
    write(tmp_path, {"a.md": "One.", "b.md": "Two."})
    shown = apply(bots=BOTS | {"writer": BOTS["writer"] | {"knowledge": ["a.md"]}}, **TOOLS)
    assert shown.split("\n  ")[1:3] == ["+ bots.writer.knowledge.a.md", "+ mcp.tracker"]
    for name, section in {SEARCH_KEY: TOOLS["search"], MCP_KEY + "tracker": TOOLS["mcp"]["tracker"]}.items():
        assert crew.deployment.secret_store.tool_key(name, section["url"]).api_key == SECRET
    assert SECRET not in shown + run("check")

    write(tmp_path, {"a.md": "One, anew."})
    changed = {
        "bots": BOTS | {"writer": BOTS["writer"] | {"knowledge": ["a.md", "b.md"], "tools": ["fetch"]}},
        "search": TOOLS["search"] | {"api_key": f"{SECRET}-2"},
        "mcp": {"tracker": TOOLS["mcp"]["tracker"] | {"url": f"http://127.0.0.1:2/{SECRET}", "read_only": ["list"]}},
        "new_bots": {"tools": ["search"]},
        "time_zone": "asia/shanghai",
    }
    assert [line.strip() for line in apply(**changed).splitlines()[1:-1]] == [
        '~ bots.writer.tools: [] → ["fetch"]',
        "~ bots.writer.knowledge.a.md: changed",
        "+ bots.writer.knowledge.b.md",
        "~ mcp.tracker.url: changed",
        '~ mcp.tracker.read_only: [] → ["list"]',
        "~ search.api_key: changed",
        '~ new_bots.tools: [] → ["search"]',
        '~ time_zone: "UTC" → "Asia/Shanghai"',
    ]
    assert "has this configuration already" in apply(**changed)


def test_tools_without_a_model_are_applied_once(apply):
    apply(models={}, **TOOLS)
    assert "has this configuration already" in apply(models={}, **TOOLS)


def test_new_bots_binds_its_hosts_and_has_roles_looked_up(crew, slack):
    crew.configure(new_bots={"hosts": ["laptop"], "roles": ["admins"]}, hosts={"laptop": {"wake": "ec2"}})
    assert crew.store.hosts.get("laptop").installations == ("slack:T0TEST", "web:home")
    assert crew.store.settings().apps["slack"].needs_roles
    crew.configure(new_bots={}, hosts={})
    assert not any(host.installations for host in crew.store.hosts.all())


def test_builds_binds_its_hosts_and_has_roles_looked_up(crew, slack, apply):
    shown = apply(slack=slack.config, builds={"hosts": ["Laptop"], "roles": ["admins"]})
    assert ('~ builds.hosts: [] → ["laptop"]' in shown, "+ hosts.laptop" in shown) == (True, True)
    assert crew.store.hosts.get("laptop").installations == ("slack:T0TEST", "web:home")
    settings = crew.store.settings()
    assert (settings.apps["slack"].needs_roles, settings.builds.roles) == (True, ("admin",))
    assert settings.preview_url == PREVIEW_URL
    apply(slack=slack.config)
    assert not any(host.installations for host in crew.store.hosts.all())


def test_doctor_names_a_host_that_is_to_build_and_does_not(crew):
    crew.configure(builds={"hosts": ["laptop", "workshop"]})
    for host in (FakeHost(crew), FakeHost(crew, "workshop", builds=Abilities())):
        host.pair()
        host.connect()
    laptop, workshop = doctor._hosts(SimpleNamespace(store=crew.store, deployment=crew.deployment))
    assert ("announces no builds" in laptop.detail, "host.yaml" in laptop.fix) == (True, True)
    assert not workshop.fix


def test_an_imported_bot_is_left_alone_and_its_name_is_refused_before_any_write(crew, apply, imported):
    imported()
    assert "poet" not in apply(bots={})
    before = dict(crew.table.rows), dict(crew.secrets)
    with pytest.raises(Problem, match=r"bots\.poet: .* created or imported"):
        apply(bots={"another": {}, "poet": {}}, **TOOLS)
    with pytest.raises(Problem, match=r"bots\.poet"):
        crew.configure(bots={"another": {}, "poet": {}}, **TOOLS)  # as `up` does
    assert (crew.table.rows, crew.secrets) == before
    assert crew.store.bots.get("poet").instructions == "Rhyme."


def test_apply_says_what_it_takes_from_a_bot_that_it_does_not_name(apply, imported):
    apply(models={"fast": MODEL}, **TOOLS)
    imported("--model", "fast", "--tool", "tracker.list", "--tool", "fetch")
    assert "poet still uses the model fast and tracker, which this configuration no longer has." in apply()


def test_apply_says_that_it_unbinds_the_host_of_a_created_bot(crew, apply):
    apply(new_bots={"hosts": ["laptop"]})
    version = BotVersion(Bot("scout"), Card("scout", host="laptop", origin=Origin("1", OWNER.author)))
    commit(crew.deployment, lambda transaction: bot_versions.publish(transaction, version))
    assert "scout" not in apply(new_bots={"hosts": ["laptop", "desk"]})
    assert "scout still uses the host laptop, which this configuration no longer has." in apply()


def test_a_later_version_stays_until_that_bots_own_configuration_changes(crew, apply, revise):
    revise("editor", instructions="Be strict.")
    assert "editor" not in apply(bots=BOTS | {"writer": {"card": "Writes."}})
    assert crew.store.bots.get("editor").instructions == "Be strict."
    assert "replaces version 2 of editor" in apply(bots=BOTS | {"editor": {"instructions": "Be kind."}})
    history = [version.bot.instructions for version in crew.store.bot_versions.of("editor")]
    assert history == ["Be kind.", "Be strict.", "Be the editor."]
    assert "replaces" not in apply(bots=BOTS)


def test_text_is_deleted_once_no_kept_version_has_it(crew, apply, revise, tmp_path):
    bots = {"writer": {"knowledge": ["notes.md"]}}
    for text in ("First.", "Second."):
        write(tmp_path, {"notes.md": text})
        apply(bots=bots)
    assert texts(crew) == ["First.", "Second."]
    for _ in range(VERSIONS_KEPT):
        revise("writer", knowledge=())
    apply(bots=bots)
    assert texts(crew) == ["Second."]
    apply(bots={})
    assert texts(crew) == []


def test_text_stays_for_a_bot_that_is_being_made(crew, web, apply, tmp_path):
    write(tmp_path, {"notes.md": "Lent."})
    apply(bots={"writer": {"knowledge": ["notes.md"]}})
    blueprint = Blueprint(BotVersion(crew.store.bots.get("writer").replace(name="heir"), Card("heir")), "Try.", "{}")
    task, batch = crew.task(crew.tell(web, "hello", hold=Dispatch)), crew.store.batch(crew.clock())
    batch.put_task(task, task.replace(suggestion=Suggest(Creation((blueprint,)), phrase("task.design"), "")))
    batch.commit()
    apply(bots={})
    assert texts(crew) == ["Lent."]


def test_text_that_a_bot_takes_up_while_it_is_being_deleted_comes_back(crew, run, apply, tmp_path):
    batch = crew.store.batch(crew.clock())
    batch.put_contents(Contents({"a.md": "Wanted."}))
    batch.commit()

    def meanwhile(_):
        crew.table.before_write = lambda _: None
        files = {"SOUL.md": "Rhyme.", "knowledge/a.md": "Wanted."}
        run("bots", "import", write(tmp_path / "poet", files))

    crew.table.before_write = meanwhile
    apply(bots=BOTS)
    assert (texts(crew), len(crew.store.bots.get("poet").knowledge)) == (["Wanted."], 1)


def test_a_later_version_moves_to_a_stack_that_configures_the_bot_alike(crew, revise, tmp_path):
    for name in ("editor", "editor", "writer"):
        revise(name, instructions="Be strict.")
    items = [
        {"pk": {"S": key.partition}, "sk": {"S": key.sort}, "body": {"S": row.body.decode()}}
        for key, row in crew.table.rows.items()
    ]
    lines = map(msgspec.json.encode, [{"threadcrew_export": 1}, *items])
    (file := tmp_path / "all.gz").write_bytes(gzip.compress(b"\n".join(lines)))
    target = Simulation(Clock())
    target.configure(bots=BOTS | {"writer": {"instructions": "Be new.", "rooms": ["C1"]}})

    def add(item):
        is_new = target.table.get(key := archive.key_of(item)) is None
        target.table.write([Put(key, item["body"]["S"].encode())] if is_new else [])
        return is_new

    for _ in range(2):
        imported = transfer.import_into(
            SimpleNamespace(add=lambda items: [*map(add, items)], get=lambda _: None),
            target.deployment,
            file,
            merge=False,
        )
        transfer.carry_over_versions(target.deployment, imported.outline.items)
    assert [each.bot.instructions for each in target.store.bot_versions.of("editor")] == [
        "Be strict.",
        "Be the editor.",
    ]
    assert target.store.bots.get("writer").instructions == "Be new."
    assert [card.name for card in target.store.bots.cards_on(EVERY_ROOM, 16)] == ["editor", "researcher"]
