# ruff: noqa: F811
import hashlib

import pytest

from tests.behaviour.console.api_client import api_of, refusal, status
from tests.behaviour.features.builds.conftest import ask, build, chat, host, report  # noqa: F401
from tests.builds import ADDING, PROGRAM, contracted
from tests.sites import delivered
from threadcrew.domain.builds.contracts import LARGEST_SITE_FILE, Cause

DAY_S = 24 * 3600


def listed(api, **filters):
    return list(api.pages("/builds", "builds", **filters))


def path_of(version):
    return f"/builds/{version['project']}/versions/{version['version']}"


def get(api, path):
    return api.http.get(path).raise_for_status().json()


def download(crew, api, path, file):
    address = api.http.get(f"{path}/files/{file['id']}").headers["location"]
    return crew.blobs.objects[address.rpartition("/")[2]]


@pytest.fixture
def first(owner, host, build):
    """The path of a version that was built for Alice on Slack."""
    build()
    host.check()
    return path_of(listed(owner)[0])


def test_an_earlier_version_stays_with_its_contract_checks_files_and_preview(crew, chat, owner, host, build, ask):
    said = build()
    host.check(page=b"THE-FIRST")
    crew.wait(1)
    crew.press(chat, ask(said, contracted(), words="change the header")[1], "Build")
    host.check(page=b"THE-SECOND")
    second, first = listed(owner, limit=1)
    assert [(each["version"], each["mode"], each["coverage"]) for each in (second, first)] == [
        (2, "preview", "content"),
        (1, "preview", "content"),
    ]
    assert (listed(owner, project=first["project"], limit=1), listed(owner, project="another")) == ([second, first], [])
    whole = get(owner, path_of(first))
    assert (whole["contract"]["features"], whole["may_preview"]) == (["THE-FEATURE"], False)
    named = {"about": "check-1", "name": "THE-CHECK", "passed": True, "evidence": "", "proof": "content"}
    assert named.items() <= whole["findings"][-2].items()
    assert [file["kind"] for file in whole["files"]] == ["package", "source", "sums", "screenshot", "screenshot"]
    for file in whole["files"]:
        content = download(crew, owner, path_of(first), file)
        assert (len(content), hashlib.sha256(content).hexdigest()) == (file["size"], file["sha256"])
    assert crew.open_preview(whole["preview"]["url"]).content == b"THE-FIRST"


@pytest.mark.parametrize(
    ("features", "is_strict", "coverage", "proofs"),
    [
        (["ADDS"], True, "full", ["behaviour"]),
        (["ADDS", "EXPORTS"], True, "partial", ["behaviour", "none"]),
        (["ADDS"], False, "content", ["content"]),
    ],
)
def test_a_version_is_verified_only_if_each_feature_was_seen_to_work(
    owner, host, build, features, is_strict, coverage, proofs
):
    host.builds = host.builds.replace(is_strict=is_strict)
    host.sync()
    build(features=features, checks=[ADDING])
    host.check()
    (version,) = listed(owner)
    assert (version["coverage"], version["verified"]) == (coverage, coverage == "full")
    assert [each["proof"] for each in get(owner, path_of(version))["features"]] == proofs


def test_a_failed_rounds_causes_are_in_the_readers_language(crew, owner, host, build):
    path = f"/tasks/{crew.task(build()).id}?language=zh-CN"
    host.check("tests", causes=[Cause("exit", "3", "THE-OUTPUT")])
    (failed,) = get(owner, path)["build"]["rounds"]
    assert [cause for each in failed["findings"] for cause in each["causes"]] == [
        {"text": "命令的退出码为 3。", "output": "THE-OUTPUT"}
    ]


def test_a_version_is_for_its_author_under_any_linked_identity(crew, alice, link, first):
    assert (listed(alice), status(alice, "GET", first)) == ([], 404)
    link()
    assert ([path_of(each) for each in listed(alice)], listed(api_of(crew, "bob"))) == ([first], [])
    assert (status(alice, "GET", first), refusal(alice, "DELETE", first)) == (200, "not_an_owner")


def test_an_expired_preview_is_opened_afresh_and_an_open_one_stays(crew, alice, link, first):
    link()
    old = get(alice, first)["preview"]
    assert alice.http.post(f"{first}/preview").json()["preview"] == old
    crew.clock.now += 7 * DAY_S
    expired = get(alice, first)
    assert (expired["preview"]["url"], expired["may_preview"]) == (None, True)
    fresh = alice.http.post(f"{first}/preview").json()["preview"]
    assert (get(alice, first)["preview"], fresh["expires_at"] > crew.clock() + 6 * DAY_S) == (fresh, True)
    assert [crew.open_preview(each["url"]).status_code for each in (old, fresh)] == [404, 200]
    assert [event.actor for event in crew.store.audit.between() if event.event == "preview_opened"] == ["alice"]


@pytest.mark.parametrize("files", [{"index.html": b"x" * (LARGEST_SITE_FILE + 1)}, {"other.html": b""}])
def test_a_site_that_could_not_be_served_gets_no_preview(crew, owner, files):
    path = f"/builds/{delivered(crew.deployment, files).contract.project}/versions/1"
    crew.clock.now += 7 * DAY_S
    assert (refusal(owner, "POST", f"{path}/preview"), get(owner, path)["preview"]["url"]) == ("site_unservable", None)


def test_nor_does_a_program(owner, host, build):
    build(PROGRAM)
    host.check()
    path = path_of(listed(owner)[0])
    assert (get(owner, path)["may_preview"], refusal(owner, "POST", f"{path}/preview")) == (False, "not_a_site")


def test_deleting_a_version_closes_its_preview_and_erases_its_files(crew, owner, first):
    whole = get(owner, first)
    assert status(owner, "DELETE", first) == 200
    assert (listed(owner), refusal(owner, "DELETE", first)) == ([], "no_such_version")
    assert crew.open_preview(whole["preview"]["url"]).status_code == 404
    (event,) = owner.pages("/audit", "events", event="version_deleted")
    assert (event["actor"], event["reason"]) == ("olivia", "version:1")
    crew.wait(660)
    assert [file for file in whole["files"] if file["id"] in crew.blobs.objects] == []


def test_a_preview_that_is_opened_during_a_deletion_does_not_bring_the_version_back(crew, owner, first):
    def delete_first(writes):
        if any(b"preview_opened" in getattr(write, "body", b"") for write in writes):
            crew.table.before_write = lambda writes: None
            batch = crew.store.batch(crew.clock())
            batch.delete_version(crew.store.projects.version(first.split("/")[2], 1))
            batch.commit()

    crew.clock.now += 7 * DAY_S
    crew.table.before_write = delete_first
    assert (status(owner, "POST", f"{first}/preview"), listed(owner)) == (404, [])


def test_a_tasks_page_has_its_rounds_and_leads_to_its_version(crew, owner, host, build):
    path = f"/tasks/{crew.task(build()).id}"
    host.check("phone", "check-1")
    (failed,) = get(owner, path)["build"]["rounds"]
    assert [each["evidence"] for each in failed["findings"] if not each["passed"]] == [
        "EVIDENCE-phone",
        "EVIDENCE-check-1",
    ]
    host.check()
    story = get(owner, path)
    failed, passed = story["build"]["rounds"]
    assert (failed["passed"], [each["about"] for each in failed["findings"]]) == (False, ["phone", "check-1"])
    assert (passed["number"], passed["passed"], story["build"]["delivered"]) == (2, True, True)
    assert [step["role"] for step in story["task"]["steps"]] == ["build", "handover"]
    *_, one, two, handover = (span for span in story["spans"] if span["kind"] == "attempt")
    assert (one["ended_by"], one["step"], handover["step"]) == ("checks_failed", two["step"], two["step"] + 1)


def test_the_builder_is_listed_with_its_rules_and_a_host_with_what_it_can_build(crew, owner, host):
    def builder():
        return next(bot for bot in get(owner, "/bots")["bots"] if bot["name"] == "builder")

    crew.configure(builds={"hosts": ["laptop"], "roles": ["member"], "approvers": ["U0BOB"]})
    (laptop,) = get(owner, "/hosts")["hosts"]
    assert (laptop["builds"]["sandbox"], laptop["builds"]["programs"]) == ("bubblewrap", ["python3"])
    assert (builder()["builds_on"], builder()["approvers"], builder()["enabled"]) == (["laptop"], ["U0BOB"], True)
    crew.configure(builds={})
    assert (laptop["may_build"], get(owner, "/hosts")["hosts"][0]["may_build"]) == (True, False)
    assert not builder()["enabled"]
