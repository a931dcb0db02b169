"""The commands on a stack's own machine, after the first owner has signed out everywhere."""

import stat
from concurrent.futures import ThreadPoolExecutor

from threadcrew_infra.commands.options import connected


def status(stack, method, path, token):
    return stack.http.request(
        method, f"{stack.url}/api/v1{path}", headers={"authorization": f"Bearer {token}"}
    ).status_code


def sign_out_everywhere(stack):
    """Returns the token that was in the state directory."""
    token = stack.state.owner_token.read_text().strip()
    assert status(stack, "DELETE", "/sign-ins/all", token) == 200
    return token


def test_commands_go_on_without_a_restart_and_the_old_token_stays_revoked(alone, monkeypatch):
    alone.start()
    old = sign_out_everywhere(alone)
    with monkeypatch.context() as environment:
        environment.setenv("THREADCREW_TOKEN", old)
        assert "Sign in" in alone.run("usage", "--url", alone.url).stderr

    granting = alone.run("people", "add", "slack:U0GUEST")
    assert (granting.returncode, granting.stderr) == (0, "")
    new = alone.state.owner_token.read_text().strip()
    assert [status(alone, "GET", "/me", token) for token in (old, new)] == [401, 200]
    assert stat.S_IMODE(alone.state.owner_token.stat().st_mode) == 0o600

    alone.state.owner_token.unlink()
    assert alone.run("usage").returncode == 0


def test_commands_that_are_already_running_go_on_and_share_one_new_token(alone):
    alone.start()
    with connected(alone.state.path, None) as first, connected(alone.state.path, None) as second:
        sign_out_everywhere(alone)
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(lambda api: api.call("GET", "/me")["id"], (first, second))) == ["owner"] * 2
        assert [each["label"] for each in first.call("GET", "/sign-ins")["sign_ins"]] == ["threadcrew up"]
