"""`threadcrew connect mcp`: signs the team in to an MCP server."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from threadcrew.domain.connections.connection import TEAM
from threadcrew.domain.connections.pending import LINK_LASTS_S, PendingConnection
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import OWNER
from threadcrew_infra import browser
from threadcrew_infra.cloud import event_sources
from threadcrew_infra.commands.configuration import apply_to, wanted_for
from threadcrew_infra.commands.options import configuration_in
from threadcrew_infra.problem import Problem

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration

_POLL_S = 0.5
_GUIDE = """The stack has no MCP server named {name}. Add it to {config}, and run this command again:

mcp:
  {name}:
    url: https://mcp.example.com/mcp
    oauth: true"""


def connect_server(stack: "Administration", name: str, config: Path, *, yes: bool) -> None:
    """Applies the configuration if it has the server, prints a sign-in link, and waits until the link is used."""
    from threadcrew.console.connections import link_for_team

    if config.exists() and name in (settings := configuration_in(config)).mcp:
        with event_sources.following(stack):
            apply_to(stack, wanted_for(stack, settings), yes=yes)
    try:
        link = link_for_team(stack.deployment, name, OWNER)
    except Denial as denial:
        is_unknown = denial.reason == "missing"
        raise Problem(_GUIDE.format(name=name, config=config) if is_unknown else denial.message) from None
    print(f"Open this within {LINK_LASTS_S // 60} minutes, and sign in with the account that the whole team will use:")
    print(link.url, flush=True)
    browser.show(lambda: link.url)
    _wait_for(stack, link.pending)
    print(f"{name} is connected. Every bot that has it among its tools now uses that account.")


def _wait_for(stack: "Administration", begun: PendingConnection) -> None:
    from threadcrew.delivery.phrasebook import say_plainly

    while pending := stack.store.connections.pending(begun.digest, stack.deployment.clock()):
        if pending.problem:
            raise Problem(say_plainly(pending.problem))
        time.sleep(_POLL_S)
    connection = stack.store.connections.get(TEAM, begun.server)
    if connection is None or connection.link != begun.digest:
        raise Problem("The link has expired, and nothing was changed. Run this command again.")
