import base64

import msgspec
import pytest

from tests.fakes import discord, models, oidc, slack, telegram, tools
from tests.fakes.chat import Place, Shown
from tests.fakes.feishu import state as feishu
from tests.fakes.server import Request
from tests.fakes.socket_mode import SocketModeSlack
from tests.fakes.teams import state as teams
from tests.markers import secrets_in
from tests.stack import Stack
from threadcrew.accounts.sign_ins import new_secret
from threadcrew.wire.keys import PrivateKeys, seal
from threadcrew.wire.messages import Claimed, Synced, Work

PRIVATE, KEYS, PLACE = "WORDS-OF-a-room-END", PrivateKeys.generate(), Place("room")
OTHER = "WORDS-OF-another-room-END"


def asked_in(stack):
    stack.watch.requests |= {PRIVATE: {"asked in both"}, OTHER: {"asked in both", "asked elsewhere"}}
    return stack


def prompt(stack, text):
    stack.models.requests.append(Request("/", {}, b"", {"messages": [text]}))


def work(stack, text):
    encrypted = seal(Work("coder", "", "", "", "", text), KEYS.pairing("").sealing_key, "a1", 1)
    stack.watch.collect_host(KEYS, b"\x81" + msgspec.json.encode(Synced(1, 0, claimed=(Claimed("a1", 1, encrypted),))))


@pytest.mark.parametrize(
    ("outlet", "leak"),
    [
        ("a prompt", prompt),
        ("a prompt", lambda stack, text: prompt(stack, f"{text}<request>\nasked elsewhere\n</request>")),
        ("a prompt", lambda stack, text: prompt(stack, f"{OTHER}{text}<request>\nasked in both\n</request>")),
        ("a prompt", lambda stack, text: prompt(stack, f"{text}<request>\nasked\n</request>")),
        ("a host's work", work),
        ("a peer", lambda stack, text: stack.watch.outlets["a peer"].append(text)),
        ("a post", lambda stack, text: stack.slack.ephemeral_messages.append(("alice", text))),
        ("a post", lambda stack, text: stack.slack.files.append((PLACE, "answer.md", text.encode()))),
        ("a post", lambda stack, text: stack.discord.posts.append(Shown("1", PLACE, "", "", versions=[text]))),
        ("a post", lambda stack, text: stack.feishu.ephemeral_messages.append(("alice", text))),
        ("a post", lambda stack, text: stack.teams.offers.append(Shown("1", PLACE, text, ""))),
        ("a post", lambda stack, text: stack.discord.rooms.update({PLACE: text})),
    ],
)
def test_a_stack_whose_marker_has_leaked_fails_as_it_closes(tmp_path, outlet, leak):
    with pytest.raises(AssertionError, match=f"{outlet}.*{PRIVATE}"), Stack(tmp_path) as stack:
        leak(asked_in(stack), f"Look: {PRIVATE}.")


def test_every_kind_of_secret_is_a_marker(tmp_path):
    secrets = {
        *(slack.TOKEN, slack.SECRET, telegram.TOKEN, telegram.SECRET, discord.TOKEN, models.KEY),
        *(feishu.APP_SECRET, feishu.ENCRYPT_KEY, feishu.VERIFICATION_TOKEN, teams.SECRET, "t-of-feishu", "of-teams"),
        *(slack.CLIENT["client_secret"], oidc.CLIENT_SECRET, "xoxb-granted-to-T0NEW", "xoxe-1-refreshing-1"),
        *("aW50ZXJhY3Rpb246123", new_secret(), "/#/enter/" + "0a" * 24, base64.b64encode(KEYS.signing).decode()),
    }
    with Stack(tmp_path) as stack:
        stack.feishu.tokens["t-of-feishu"] = 0
        stack.teams.tokens.add("of-teams")
        stack.watch.collect_host(KEYS, b"", *secrets)
        assert {found for _, found in stack.watch.leaks()} == secrets
        stack.watch.outlets.clear()


def test_so_are_the_secrets_that_only_some_stacks_are_configured_with():
    with SocketModeSlack() as dialling, tools.FakeSearch() as search, tools.Tracker() as tracker:
        config = {"slack": dialling.config, "search": search.config(), "mcp": {"tracker": tracker.config}}
    config["hosts"] = {"laptop": {"wake": "webhook", "secret": "s3cret"}}
    assert {*secrets_in(config)} >= {*dialling.app_tokens, tools.SEARCH_KEY, tools.TRACKER_KEY, "s3cret"}
