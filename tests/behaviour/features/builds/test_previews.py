"""What the preview function answers, under its own role."""

import base64
import stat
from zipfile import ZIP_BZIP2, ZipInfo

import psutil
import pytest

from tests.behaviour.accounts.callers import browser, login
from tests.simulation import PREVIEW_URL
from tests.sites import delivered, kept, preview_of, zipped
from threadcrew.domain.builds.contracts import LARGEST_SITE, LARGEST_SITE_FILE
from threadcrew.features.builds.previews import site_cache
from threadcrew.features.builds.sites import open_site

DAY_S = 24 * 3600
SITE = {
    "index.html": "home",
    "app.MJS": "module",
    "data": "bytes",
    "docs/index.html": "docs",
    "assets/": "",
    "assets/a.css": "style",
    "100% 新/index.html": "odd",
    "a%20b.txt": "escaped",
    "a b.txt": "spaced",
}


@pytest.fixture
def url(crew):
    return preview_of(crew.deployment, SITE)


def is_unknown(reply):
    return reply.status_code == 404 and "unknown, or its preview has expired" in reply.text


def test_each_file_is_served_as_what_it_is(crew, url):
    expected = {
        "": ("home", "text/html; charset=utf-8"),
        "index.html?v=2": ("home", "text/html; charset=utf-8"),
        "docs/": ("docs", "text/html; charset=utf-8"),
        "100%25%20%E6%96%B0/": ("odd", "text/html; charset=utf-8"),
        "100%25 新/": ("odd", "text/html; charset=utf-8"),  # as API Gateway passes it on
        "a%2520b.txt": ("escaped", "text/plain; charset=utf-8"),
        "app.MJS": ("module", "text/javascript; charset=utf-8"),
        "assets/a.css": ("style", "text/css; charset=utf-8"),
        "data": ("bytes", "application/octet-stream"),
    }
    replies = {path: crew.open_preview(url + path) for path in expected}
    assert {path: (reply.text, reply.headers["content-type"]) for path, reply in replies.items()} == expected


@pytest.mark.parametrize("folder", ["", "/docs", "/100%25%20%E6%96%B0"])
def test_a_folder_gets_its_slash_and_keeps_its_query(crew, url, folder):
    reply = crew.open_preview(f"{url[:-1]}{folder}?q=a%20b")
    assert (reply.status_code, PREVIEW_URL + reply.headers["location"]) == (302, f"{url[:-1]}{folder}/?q=a%20b")


def test_no_folder_is_listed_no_link_is_followed_and_no_path_leaves_the_site(crew):
    link = ZipInfo("link.html")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    url, other = preview_of(crew.deployment, SITE | {link: "index.html"}), preview_of(crew.deployment, SITE)
    for path in ("nope", "assets", "assets/", "link.html", "data/", "%ff%00", "docs/../data", f"../{other[-65:]}"):
        reply = crew.open_preview(url + path)
        assert (reply.status_code, "no such page" in reply.text) == (404, True), path


def test_every_answer_keeps_the_address_to_itself(crew, url):
    for address in (url, url[:-1], f"{url}nope", f"{PREVIEW_URL}/"):
        headers = crew.open_preview(address).headers
        assert (headers["referrer-policy"], headers["x-content-type-options"]) == ("no-referrer", "nosniff")
        assert (headers["x-robots-tag"][:7], headers["cache-control"]) == ("noindex", "private, no-cache")
        assert not {"service-worker-allowed", "set-cookie", "access-control-allow-origin"} & headers.keys()


def test_a_browser_gets_a_script_for_a_page_and_never_for_a_service_worker(crew):
    script = preview_of(crew.deployment, {"sw.js": "self.skipWaiting()"}) + "sw.js"
    served = crew.open_preview(script)
    assert served.text == "self.skipWaiting()"
    for cached in ({}, {"if-none-match": served.headers["etag"]}):
        refused = crew.open_preview(script, headers={"service-worker": "script"} | cached)
        assert (refused.status_code, "skipWaiting" in refused.text) == (403, False)


def test_only_the_whole_token_opens_a_site(crew, url):
    token, others = url[-65:-1], preview_of(crew.deployment, SITE)[-65:-1]
    for wrong in ("", token[:32], token[:-1], token + "0", token[:32] + others[32:], "é" * 64, "a" * 5000):
        assert is_unknown(crew.open_preview(f"{PREVIEW_URL}/{wrong}/"))


def test_a_browsers_copy_is_good_until_the_preview_expires(crew):
    crew.configure(limits={"preview_days": 3})
    url = preview_of(crew.deployment, SITE)
    cached = {"if-none-match": crew.open_preview(url).headers["etag"]}
    crew.clock.now += 3 * DAY_S - 1
    reply = crew.open_preview(url, headers=cached)
    assert (reply.status_code, reply.content) == (304, b"")
    crew.clock.now += 1
    assert is_unknown(crew.open_preview(url, headers=cached))


def test_a_preview_ends_with_its_file(crew, url):
    assert crew.open_preview(url).text == "home"
    crew.configure(retention={"files_days": 2})
    crew.clock.now += 2 * DAY_S
    crew.wait(600)
    assert is_unknown(crew.open_preview(url))


def test_a_version_outlasts_retention_and_its_deletion_ends_its_preview_at_once(crew):
    crew.configure(retention={"files_days": 2, "messages_days": 2})
    version = delivered(crew.deployment, SITE)
    crew.clock.now += 3 * DAY_S
    crew.wait(600)
    assert crew.store.projects.version(version.contract.project, 1) == version
    assert crew.open_preview(version.delivered.url).text == "home"
    batch = crew.store.batch(crew.clock())
    batch.delete_version(version)
    batch.commit()
    assert is_unknown(crew.open_preview(version.delivered.url))
    crew.wait(600)
    assert crew.blobs.objects == {}


def test_it_can_only_be_read(crew, url):
    head, post = crew.open_preview(url, "HEAD"), crew.open_preview(url, "POST")
    assert (head.status_code, head.content, post.status_code, post.headers["allow"]) == (200, b"", 405, "GET, HEAD")


def test_the_largest_file_fits_in_a_functions_response(crew):
    content = crew.open_preview(preview_of(crew.deployment, {"index.html": bytes(LARGEST_SITE_FILE)})).content
    assert len(content) == LARGEST_SITE_FILE
    assert len(base64.b64encode(content)) < 5_900_000


UNSERVABLE = {
    "not a zip": lambda: b"<h1>Hello</h1>",
    "larger than 4 MB": lambda: zipped({"index.html": bytes(LARGEST_SITE_FILE + 1)}),
    "larger than 50 MB": lambda: zipped({str(n): bytes(LARGEST_SITE // 20) for n in range(21)}),
    "more than 30 files": lambda: zipped({str(n): "" for n in range(31)}),
    "unusual way": lambda: zipped(SITE, ZIP_BZIP2),
    "cannot be read": lambda: zipped(SITE).replace(b"index.html", b"other.html", 1),
}


@pytest.mark.parametrize("why", UNSERVABLE)
def test_an_archive_past_a_limit_or_unsound_is_refused_with_the_reason(crew, lines, monkeypatch, why):
    monkeypatch.setattr(site_cache, "MOST_ENTRIES", 30)
    reply = crew.open_preview(open_site(crew.deployment, kept(crew.deployment, UNSERVABLE[why]())).url)
    assert (reply.status_code, why in reply.text, why in lines[-1]["reason"]) == (500, True, True)


def test_bytes_that_have_changed_are_not_served_and_no_failure_logs_the_token(crew, lines, url):
    ((name, sound),) = crew.blobs.objects.items()
    crew.blobs.objects[name] = zipped({"index.html": "changed"})
    assert "SHA-256" in crew.open_preview(url).text
    del crew.blobs.objects[name]
    assert crew.open_preview(url).status_code == 503
    crew.blobs.objects[name] = sound
    assert crew.open_preview(url).text == "home"
    assert [line["level"] for line in lines[-2:]] == ["ERROR", "ERROR"]
    assert url[-33:-1] not in repr((lines, crew.table.rows))


def test_only_the_last_few_sites_stay_on_the_disk(crew):
    urls = [preview_of(crew.deployment, {"index.html": str(n)}) for n in range(3 * site_cache.MOST_SITES)]
    before = psutil.Process().num_fds()
    assert [crew.open_preview(url).text for url in urls] == [str(n) for n in range(len(urls))]
    assert psutil.Process().num_fds() <= before + site_cache.MOST_SITES
    crew.blobs.objects.clear()
    statuses = [crew.open_preview(url).status_code for url in reversed(urls)]
    assert statuses == [200] * site_cache.MOST_SITES + [503] * 2 * site_cache.MOST_SITES


@pytest.mark.parametrize("relation", ["cross-site", "same-site"])
def test_the_web_chats_api_refuses_a_previews_script_even_with_the_cookie(crew, relation):
    owner = browser(crew, login(crew))
    owner.headers = {"origin": PREVIEW_URL, "sec-fetch-site": relation, "x-threadcrew": "1"}
    replies = owner.call("GET", "/me"), owner.call("PATCH", "/me", {"name": "Fooled"}), owner.call("POST", "/sockets")
    assert [reply.error for reply in replies] == [(403, "cross_site")] * 3
    asked = crew.call_api("OPTIONS", "/api/v1/me", {"origin": PREVIEW_URL, "access-control-request-method": "PATCH"})
    assert (asked["statusCode"], "access-control-allow-origin" in asked["headers"]) == (401, False)
