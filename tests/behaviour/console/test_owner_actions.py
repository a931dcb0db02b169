import json

import pytest

from tests.behaviour.console.api_client import status
from tests.fakes import slack as slack_fake
from tests.simulation import BOTS, MODEL
from threadcrew.console import pagination
from threadcrew.domain.bots.facts import MAX_FACTS

WEB_FACTS = "/installations/web:home/facts"
LISTS = [
    "/bots",
    "/bots/writer",
    "/bot-options",
    "/schedules",
    "/hosts",
    "/installations",
    WEB_FACTS,
    "/people",
    "/audit",
    "/usage",
    "/alarms",
]
CHANGES = [
    ("PUT", "/people/slack:U0BOB"),
    ("DELETE", "/people/slack:U0BOB"),
    ("DELETE", "/installations/slack:T0TEST"),
    ("DELETE", f"{WEB_FACTS}/1"),
]


def test_all_but_tasks_is_for_owners(owner, alice):
    assert {status(owner, "GET", path) for path in LISTS} == {200}
    refused = [status(alice, *call) for call in (*(("GET", path) for path in LISTS), *CHANGES)]
    assert {*refused, status(alice, "POST", WEB_FACTS, json={"text": "A fact."})} == {403}


def test_no_reply_holds_a_secret(crew, slack, telegram, owner, host, link):
    wake = {"wake": "webhook", "url": "https://wake.invalid/PRIVATE-PATH", "secret": "THE-WAKE-SECRET"}
    crew.configure(hosts={"laptop": wake})
    code = link()
    running = crew.task(crew.tell(slack, f"@coder use {slack_fake.TOKEN}"))
    host.ask()
    tasks = list(owner.pages("/tasks", "tasks"))
    paths = [*LISTS, "/tasks", *(f"/tasks/{task['id']}" for task in tasks)]
    replies = json.dumps([owner.call("GET", path) for path in paths])
    stored = crew.store.hosts.get("laptop")
    encrypted = [app.sealed_credentials for app in crew.store.settings().apps.values()]
    secrets = [slack_fake.TOKEN, slack_fake.SECRET, MODEL["api_key"], "PRIVATE-PATH", wake["secret"], code, *encrypted]
    secrets += [stored.epoch, stored.connection, crew.store.tasks.get(running.id).token]
    assert "@coder use" in replies
    assert [secret for secret in secrets if secret in replies] == []


def test_bots_come_with_their_cards_and_hosts_with_their_state(crew, slack, owner, host):
    absent = {"host": "laptop", "people": ["U0BOB"]}
    crew.configure(
        bots={
            "writer": {"enabled": False},
            "coder": {"host": "laptop", "roles": ["member"], "card": "Codes."},
            "ops": absent,
        }
    )
    bots = {bot["name"]: bot for bot in owner.call("GET", "/bots")["bots"]}
    assert [(name, bot["model"], bot["enabled"]) for name, bot in bots.items() if not bot["host"]] == [
        ("concierge", "scripted", True),
        ("planner", "scripted", True),
        ("designer", "scripted", True),
        ("builder", "scripted", False),  # no host builds
        ("writer", "scripted", False),
    ]
    assert (bots["coder"]["card"], bots["coder"]["people"], bots["ops"]["people"]) == ("Codes.", None, ["U0BOB"])

    crew.tell(slack, "@coder work")
    (laptop,) = owner.call("GET", "/hosts")["hosts"]
    assert (laptop["state"], laptop["steps"], laptop["lacking"]) == ("connected", 1, ["ops"])
    host.disconnect()
    assert owner.call("GET", "/hosts")["hosts"][0]["state"] == "away"


def test_a_fact_reaches_the_bots_of_its_installation_only_until_it_is_forgotten(crew, slack, web, owner):
    def is_known(chat):
        crew.tell(chat, "hello")
        return "starts in April" in crew.model.calls[-1].system + crew.model.calls[-1].user

    added = [owner.call("POST", WEB_FACTS, json={"text": "The year\nstarts in April."}) for _ in range(2)]
    assert added == [{"number": 1, "text": "The year starts in April.", "authors_name": "Olivia"}] * 2
    assert (is_known(web), is_known(slack), owner.call("GET", WEB_FACTS)["facts"]) == (True, False, added[:1])
    owner.call("DELETE", f"{WEB_FACTS}/1")
    assert not is_known(web)


def test_facts_have_the_limits_that_they_have_in_chat(owner):
    assert [status(owner, "POST", WEB_FACTS, json={"text": text}) for text in (" ", "x" * 501)] == [422] * 2
    statuses = [status(owner, "POST", WEB_FACTS, json={"text": f"Fact {n}"}) for n in range(MAX_FACTS + 1)]
    assert statuses == [200] * MAX_FACTS + [409]


@pytest.mark.parametrize("installation", ["web:elsewhere", "slack:T0NOWHERE", "irc:1", "slack", "web:home@x"])
def test_only_a_linked_installation_has_facts(owner, slack, installation):
    assert status(owner, "POST", f"/installations/{installation}/facts", json={"text": "A fact."}) == 404


def test_people_are_each_listed_once_over_many_pages(crew, slack, owner, monkeypatch):
    monkeypatch.setattr(pagination, "MOST_READ", 2)
    for author in ("alice", "bob", "carol", "dave"):
        crew.tell(slack, "hi", author)
    added = ["slack:U0BOB", *(f"telegram:{n}" for n in range(1, 6))]
    for identity in added:
        owner.call("PUT", f"/people/{identity.lower()}")
    listed = sorted((person["identity"], person["access"]) for person in owner.pages("/people", "people", limit=2))
    by_role = [(f"slack:U0{name}", "role") for name in ("ALICE", "CAROL", "DAVE")]
    assert listed == sorted([*by_role, *((identity, "added") for identity in added)])


def test_removing_someone_signs_them_out_and_ends_their_tasks(crew, slack, owner, alice, paused, link):
    link()
    said = paused()
    assert owner.call("DELETE", "/people/web:alice") == {
        "identity": "web:alice",
        "name": "Alice",
        "access": "removed",
        "linked": ["slack:U0ALICE"],
        "creates_bots": False,
        "owner_on": [],
    }
    crew.settle()
    assert (status(alice, "GET", "/tasks"), slack.statuses(said)[-1]) == (401, "stopped")
    (event,) = owner.pages("/audit", "events", event="person_removed")
    assert (event["actor"], event["conversation"]) == ("olivia", "web:alice")


def test_the_first_owner_cannot_be_removed_under_any_identity(crew, owner):
    batch = crew.store.batch(crew.clock())
    batch.put_person(crew.store.people.get("slack:U0OLIVIA").replace(linked=("web:owner",)))
    batch.commit()
    assert [status(owner, "DELETE", f"/people/{each}") for each in ("web:owner", "slack:U0OLIVIA")] == [409] * 2


def test_the_audit_is_searched_and_paged_without_a_gap(crew, slack, owner, paused):
    task = crew.task(paused("bob")).id
    midway = crew.clock()
    crew.tell(slack, "@editor hi")

    def found(**filters):
        return [event["event"] for event in owner.pages("/audit", "events", limit=3, **filters)]

    assert found() == [event.event for event in crew.store.audit.between()]
    assert found(task=task) == [event.event for event in reversed(crew.store.audit.of_task(task))]
    assert found(person="slack:u0bob", event="RETR") == ["retried"] * 2
    assert (found(bot="editor", until=midway), found(since=midway)[-1]) == (["bot_created"], "received")


def test_usage_goes_by_month_bot_and_person_and_keeps_the_unknown_apart(crew, slack, web, owner):
    crew.tell(slack, "@writer hi", "bob")
    crew.clock.now += 31 * 24 * 3600
    crew.tell(web, "@writer hi")
    crew.price = 0.5
    crew.tell(web, "@writer hi")
    crew.configure(bots=BOTS, limits={"monthly_dollars": 20})
    usage = owner.call("GET", "/usage")
    figures = {"calls": 2, "tokens": 240, "dollars": 0.5, "calls_of_unknown_tokens": 0, "calls_of_unknown_cost": 1}
    assert (usage["by_bot"], usage["by_person"]) == ([figures | {"bot": "writer"}], [figures | {"person": "web:alice"}])
    assert [(line["month"], line["dollars"]) for line in usage["by_month"]] == [("2027-01", None), ("2027-02", 0.5)]
    earlier = owner.call("GET", "/usage", params={"month": "2027-01"})
    assert (earlier["by_person"][0]["person"], earlier["cap_dollars"]) == ("slack:U0BOB", 20)
