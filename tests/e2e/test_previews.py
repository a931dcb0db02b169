"""The previews' origin on a local stack."""

import os

import httpx

from tests.sites import preview_of
from tests.stack import on_both_engines
from threadcrew_infra.local import ports
from threadcrew_infra.state import StateDirectory


@on_both_engines
def test_a_site_is_served_on_an_origin_that_shares_nothing_with_the_web_chats(stack):
    picture, get = os.urandom(300_000), stack.http.get
    url = preview_of(stack.deployment, {"index.html": "home", "a.png": picture, "100% 新/index.html": "odd"})
    chat, preview = httpx.URL(stack.url), httpx.URL(url)
    assert (chat.host != preview.host, chat.port != preview.port) == (True, True)

    home = get(url[:-1], follow_redirects=True)
    assert (home.url, home.text, home.headers["referrer-policy"]) == (url, "home", "no-referrer")
    assert get(url, headers={"if-none-match": home.headers["etag"]}).status_code == 304
    assert get(f"{url}a.png").content == picture
    assert get(f"{url}100%25%20%E6%96%B0", follow_redirects=True).text == "odd"
    assert [stack.http.request(method, url).status_code for method in ("HEAD", "POST")] == [200, 405]

    upward = preview.path + "%2e%2e/" * 5 + "_ministack/health"
    for path in ("/", "/health", "/api/v1/entrance", "/hosts/v1/socket", "/_ministack/health"):
        assert "its preview has expired" in get(stack.preview_url + path).text, path
    assert ("its preview has expired" if stack.is_emulated else "Not found") in get(stack.preview_url + upward).text
    assert get(stack.url + preview.path).status_code == 404
    assert get(preview.copy_with(host=chat.host)).headers["location"] == url
    assert get(chat.copy_with(host=preview.host)).headers["location"] == f"{stack.url}/"
    asked = stack.http.options(f"{stack.url}/api/v1/me", headers={"origin": stack.preview_url})
    assert "access-control-allow-origin" not in asked.headers

    logs = [*stack.log_lines(), *(path.read_text() for path in (stack.folder / ".threadcrew/logs").iterdir())]
    assert [log for log in logs if url[-33:-1] in log] == []


def test_a_state_directory_keeps_its_port_unless_that_is_taken(tmp_path, capsys):
    def port_of(name):
        (tmp_path / name).mkdir(exist_ok=True)
        with ports.for_previews(StateDirectory(tmp_path / name)) as listener:
            return listener.getsockname()[1]

    first = port_of("one")
    assert (port_of("one"), capsys.readouterr().err) == (first, "")
    with ports.for_previews(StateDirectory(tmp_path / "one")):
        assert first not in (port_of("another"), moved := port_of("one"))
    assert f"port {first} cannot be used, so previews have moved. Put {moved} in" in capsys.readouterr().err
    assert port_of("one") == moved
