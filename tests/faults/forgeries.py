"""Requests that only look like a platform's. Each fails one check, and would pass all the others."""

from tests.fakes.teams.keys import ISSUER

_A_DAY = 24 * 3600


def forgeries(chat, body, elsewhere):
    """A webhook for each flaw. `elsewhere` is the address of a server of the test's that is not the platform's."""
    own = _BY_PLATFORM.get(chat.name, lambda *_: {})(chat, body, elsewhere)
    return {"a wrong secret": chat.webhook(body, secret="wrong")} | own


def _stale(chat, body, _):
    return {"an old signature": chat.webhook(body, age=_A_DAY)}


def _of_feishu(chat, body, elsewhere):
    path, headers, raw = chat.webhook(body)
    return _stale(chat, body, elsewhere) | {
        "a wrong signature": (path, headers | {"x-lark-signature": "0" * 64}, raw),
        "a wrong verification token": chat.webhook(body | {"header": body["header"] | {"token": "wrong"}}),
        "another app's id": chat.webhook(body | {"header": body["header"] | {"app_id": "cli_another"}}),
    }


def _of_teams(chat, body, elsewhere):
    return _stale(chat, body, elsewhere) | {
        "another issuer": chat.webhook(body, iss=f"{ISSUER}.invalid"),
        "another audience": chat.webhook(body, aud="another-app"),
        "a key for other channels": chat.webhook(body, key_id="for-others"),
        "another channel": chat.webhook(body | {"channelId": "webchat"}),
        "another service than its token's": chat.webhook(body | {"serviceUrl": f"{chat.url}/emea/"}),
        "a service that is not Microsoft's": chat.webhook(body | {"serviceUrl": elsewhere}, serviceurl=elsewhere),
    }


_BY_PLATFORM = {"slack": _stale, "discord": _stale, "feishu": _of_feishu, "teams": _of_teams}
