"""A contract, a failed round and a delivery each claim no more than the host has shown."""

import re
from typing import get_args

import pytest

from tests.builds import ADDING, contracted
from threadcrew.delivery.phrasebook import texts
from threadcrew.domain.builds.contracts import Cause, CauseKind

FEATURES = ["ADDS", "LISTS", "EXPORTS"]
CHECKS = [ADDING | {"feature": "ADDS"}, {"name": "THE-HEADING", "feature": "LISTS", "expect": "Things to do"}]


def words(post):
    """Without Slack's marks for lists and bold type."""
    return " ".join(re.sub("[•*\u200b]", "", post.text).split())


@pytest.fixture
def older(host):
    """A host of release 0.1.0, which says nothing of causes, counts or effects."""
    host.builds = host.builds.replace(is_strict=False)
    host.sync()
    return host


def test_the_contract_and_the_delivery_mark_what_is_unchecked_or_only_content(crew, chat, host, report, ask):
    _, post = ask(report()[0], contracted(features=FEATURES, checks=CHECKS))
    assert "ADDS LISTS (checked only for content) EXPORTS (unchecked)" in words(post)
    assert "It is for “ADDS”, and is tried with a fresh value" in post.text
    assert "It is for “LISTS”, and proves only content" in post.text
    crew.press(chat, post, "Build")
    host.check()
    told = words(*chat.showing("SHA-256"))
    assert "and work: ADDS Features that were checked only for content: LISTS Unchecked features: EXPORTS" in told
    assert f"✓ {ADDING['name']} ✓ THE-HEADING (proves only content)" in told
    assert all(each in told for each in ("✓ It has a README", "✓ Its tests pass (3 counted)", "(3 followed)"))


def test_a_feature_whose_check_needs_a_browser_that_is_missing_is_unchecked(host, report, ask):
    host.builds = host.builds.replace(browser=False)
    host.sync()
    assert "THE-FEATURE (unchecked)" in words(ask(report()[0], contracted())[1])


def test_an_older_host_still_builds_and_is_not_said_to_prove_more_than_content(crew, chat, older, report, ask):
    _, post = ask(report()[0], contracted(features=FEATURES, checks=CHECKS))
    assert all(each in words(post) for each in ("older Threadcrew", "ADDS (checked only for content)"))
    crew.press(chat, post, "Build")
    older.check()
    told = words(*chat.showing("SHA-256"))
    assert "checked only for content: ADDS LISTS Unchecked features: EXPORTS" in told
    assert all(each in told for each in (f"{ADDING['name']} (proves only content", "does not show that any test ran"))
    assert [each for each in ("and work", "tests pass", "README", "links open") if each in told] == []


@pytest.mark.parametrize(
    ("language", "cause", "for_passing"),
    [("en", "Packing failed. The folder is empty", "no secret"), ("zh-CN", "打包未通过。目录是空的", "没有密钥")],
)
def test_a_failed_round_gives_its_cause_in_the_deployments_language(
    crew, chat, host, build, language, cause, for_passing
):
    said = build()
    crew.configure(language=language)
    for _ in range(3):
        host.check("archive", causes=[Cause("empty")])
    told = [words(post) for post in chat.posts if cause in words(post)]
    assert (len(told), crew.task(said).state) == (3, "paused")
    assert [each for each in told if for_passing in each or "EVIDENCE" in each] == []


def test_a_round_that_goes_back_shows_the_evidence_as_text(chat, host, build):
    build()
    host.check("links", causes=[Cause("broken_link", "[a](https://e.example/)", "HTTP 404")])
    (post,) = chat.showing("goes back to the agent")
    assert ("The site's own links failed. The link to [a]" in words(post), post.code) == (True, ["HTTP 404"])
    assert [link for link in post.links if "e.example" in link] == []


def test_each_cause_that_a_host_can_name_has_its_words():
    assert set(get_args(CauseKind)) <= set(texts("en")["cause"])


def test_a_failure_of_no_known_cause_shows_its_evidence(chat, host, build):
    build()
    host.check("start", causes=[Cause("of_a_later_release")])
    (post,) = chat.showing("goes back to the agent")
    assert ("The start failed" in post.text, "It starts" in post.text, post.code) == (True, False, ["EVIDENCE-start"])
