import hashlib

import pytest

from tests.builds import PROGRAM, contracted
from threadcrew.domain.builds.project import project_of
from threadcrew.domain.task.effects import Dispatch, Wake

DAY_S = 24 * 3600


def delivery(chat, version=1):
    (post,) = [post for post in chat.showing("SHA-256") if f"todo, version {version}" in post.text]
    return post


def address(post):
    return post.links[-1]


def links(chat):
    return [link for link in delivery(chat).links if not link.startswith("@")]


def check(crew, host, hold, **account):
    """The host reports, and signals of one kind are held back."""
    settle, crew.settle = crew.settle, lambda hold=(): None
    host.check(**account)
    crew.settle = settle
    crew.settle(hold=hold)


def test_one_post_has_an_address_that_opens_the_files_their_hashes_and_the_results(crew, chat, host, build):
    said = build()
    host.check()
    post = delivery(chat)
    assert post.place == said.place
    assert crew.open_preview(address(post)).content == b"<h1>THE-PAGE</h1>"
    for words in ("THE-USAGE", "✓ THE-CHECK", "✓ It opens without errors at phone size", "for 7 days"):
        assert words in post.text
    assert [name for _, name, _ in chat.files] == [
        "todo-v1.zip",
        "todo-v1-source.zip",
        "SHA256SUMS",
        "desktop.png",
        "phone.png",
    ]
    assert post.code[-1].split("\n") == [f"{hashlib.sha256(body).hexdigest()}  {name}" for _, name, body in chat.files]


def test_a_preview_that_does_not_open_is_not_announced(crew, chat, host, build):
    said = build()
    crew.preview_is_down = True
    host.check()
    assert ("its preview did not open" in chat.texts(said)[-1], chat.files) == (True, [])
    crew.preview_is_down = False
    crew.tell(chat, "continue", after=said)
    assert (crew.open_preview(address(delivery(chat))).status_code, len(host.taken)) == (200, 1)


def test_a_restart_between_the_check_and_the_post_delivers_once(crew, chat, host, build):
    build()
    check(crew, host, Dispatch)
    crew.lose_everything_but_the_table()
    crew.wait(300)
    assert (len(chat.showing("SHA-256")), len(chat.files)) == (1, 5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "It is a package, and is not deployed"),
        ({"mode": "source"}, "source code alone, and is not deployed"),
        ({"target": "other", "checks": []}, "Unverified"),
    ],
)
def test_nothing_is_called_deployed_or_verified_that_is_not(chat, host, build, changes, words):
    build(PROGRAM, **changes)
    host.check(url="https://sites.example/claimed")
    assert (words in delivery(chat).text, links(chat)) == (True, [])


@pytest.mark.parametrize(
    ("account", "words"),
    [
        ({"url": "https://sites.example/a_b/"}, "Published: "),
        ({}, "Publishing was not approved. It is a package"),
        ({"unpublished": "exit 3"}, "Publishing failed (exit 3)"),
        ({"url": "javascript:alert(1)"}, "is not deployed"),
    ],
)
def test_a_publication_is_announced_only_with_its_address(chat, host, build, account, words):
    host.builds = host.builds.replace(publishes=True)
    host.sync()
    build(mode="publication")
    host.check(**account)
    assert words in delivery(chat).text
    assert links(chat) == (["https://sites.example/a_b/"] if "Published" in words else [])


def test_a_servers_instructions_give_it_a_port(chat, host, build):
    build(PROGRAM, target="server", start="./serve --port $PORT")
    host.check()
    assert "export PORT=8000\n./serve --port $PORT" in delivery(chat).code
    assert "http://127.0.0.1:8000/" in delivery(chat).text


def test_a_round_that_passes_is_delivered_even_if_it_has_used_up_the_budget(crew, host, build):
    said = build()
    host.check(tokens=600_000)
    assert crew.task(said).state == "done"


@pytest.mark.parametrize("held", [Wake, Dispatch])
def test_a_stop_after_publishing_says_that_it_is_published(crew, chat, host, build, held):
    host.builds = host.builds.replace(publishes=True)
    host.sync()
    said = build(mode="publication")
    check(crew, host, held, url="https://sites.example/todo/")
    crew.tell(chat, "stop", after=said, hold=held)
    crew.settle()
    assert (crew.task(said).state, chat.files) == ("stopped", [])
    assert chat.showing("had already been published")[0].links == ["https://sites.example/todo/"]


def test_a_delivery_that_was_ready_before_a_stop_is_posted(crew, chat, host, build):
    said = build()
    check(crew, host, Dispatch)
    crew.settle(hold=Wake)
    crew.tell(chat, "stop", after=said, hold=Wake)
    crew.settle()
    assert (crew.task(said).state, crew.open_preview(address(delivery(chat))).status_code) == ("done", 200)


def test_a_change_makes_the_next_version_from_the_last_and_earlier_ones_stay(crew, chat, host, build, ask):
    said = build()
    host.check()
    _, post = ask(said, contracted(features=["THE-FEATURE", "A blue header"]), words="change the header")
    assert "todo-v1-source.zip" in post.text
    crew.press(chat, post, "Build")
    work = host.held[0].work
    assert ("change the header" in work.request, work.context == host.taken[0].work.context) == (True, False)
    assert host.fetch(work.order.contract.previous) == chat.files[1][2]
    host.check(page=b"BLUE")

    pages = [crew.open_preview(address(delivery(chat, version))).content for version in (1, 2)]
    assert pages == [b"<h1>THE-PAGE</h1>", b"BLUE"]
    crew.clock.now += 40 * DAY_S
    crew.wait(700)
    versions = list(crew.store.projects.versions(project_of(crew.task(said))))
    assert [version.number for version in versions] == [2, 1]
    assert all(file.id in crew.blobs.objects for version in versions for file in version.built.files)
    assert crew.open_preview(address(delivery(chat))).status_code == 404


class TestWhereAReplyQuotes:
    @pytest.fixture
    def chat(self, telegram):
        return telegram

    def test_only_the_last_version_is_changed_even_once_its_messages_are_gone(self, crew, chat, host, build, ask):
        said = build()
        host.check()
        first = delivery(chat)
        crew.press(chat, ask(said, contracted(), words="bluer", quoting=first)[1], "Build")
        host.check()
        assert ask(said, words="greener", quoting=first)[1] is None
        assert "The latest is version 2 of todo" in chat.texts(said)[-1]

        crew.configure(retention={"messages_days": 2})
        crew.clock.now += 3 * DAY_S
        crew.wait(120)
        crew.press(chat, ask(said, contracted(), words="greener")[1], "Build")
        assert host.held[0].work.order.contract.version == 3
