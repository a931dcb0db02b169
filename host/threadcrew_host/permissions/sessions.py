"""Switches asking on in an ACP session. An agent is known by the name that it gives, whatever command starts it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import acp
from acp import schema

from threadcrew_host.permissions import gemini, opencode
from threadcrew_host.permissions.flags import ADVICE, ASKS_NOTHING

Session = schema.NewSessionResponse | schema.LoadSessionResponse

_CLAUDE_CODE = ("claude-agent-acp", "claude-code-acp")
_ASKING_MODES = {
    gemini.NAME: ("default", "plan"),
    "codex-acp": ("read-only",),
    **dict.fromkeys(_CLAUDE_CODE, ("default", "plan", "dontAsk")),
}
"""For each agent, the mode to switch to, and then the stricter ones that its user may have chosen."""
# In Claude Code, a rule that asks outranks one that allows. Each needs its pattern: a bare "Bash" would also outrank
# the user's denials of single commands.
_CLAUDE_CODE_SETTINGS = {
    "permissions": {"ask": ["Bash(**)", "Edit(//**)", "WebFetch(domain:*)", "mcp__*"]},
    "sandbox": {"autoAllowBashIfSandboxed": False},
}


class WillNotAsk(Exception):
    def __init__(self, why: str) -> None:
        super().__init__(f"its agent would not ask for approvals. {ADVICE}. Cause: {why}")


class Asking:
    """Makes one process of an agent ask before it acts."""

    def __init__(self, command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> None:
        self._command = command
        self._directory = directory
        self._environment = environment
        self._agent = ""

    @property
    def variables(self) -> dict[str, str]:
        """The variables to start the agent with. Every agent gets them, since its name is not yet known."""
        return opencode.variables(self._environment)

    def identify(self, about: schema.InitializeResponse) -> None:
        self._agent = about.agent_info.name.rpartition("/")[2] if about.agent_info else ""

    @property
    def session_meta(self) -> dict[str, Any]:
        """The `_meta` of the request that creates or loads a session."""
        return {"claudeCode": {"options": {"settings": _CLAUDE_CODE_SETTINGS}}} if self._agent in _CLAUDE_CODE else {}

    async def switch_on(self, connection: acp.core.ClientSideConnection, session_id: str, session: Session) -> None:
        """Put the session into a mode that asks, or raise `WillNotAsk`."""
        if why := self._objection(session):
            raise WillNotAsk(why)
        mode, modes = mode_of(session), _ASKING_MODES.get(self._agent)
        if modes and mode not in modes:
            try:
                await connection.set_session_mode(session_id=session_id, mode_id=modes[0])
            except acp.RequestError as error:
                raise WillNotAsk(f"it refuses the mode {modes[0]} ({error})") from None
        else:
            self.check_mode(mode)

    def check_mode(self, mode: str) -> None:
        """Raises `WillNotAsk` for a mode in which the agent is known not to ask."""
        modes = _ASKING_MODES.get(self._agent)
        if (mode not in modes) if modes else ASKS_NOTHING.search(mode):
            raise WillNotAsk(f"it is in the mode {mode}")

    def _objection(self, session: Session) -> str | None:
        if self._agent == gemini.NAME:
            return gemini.objection(self._command, self._directory, self._environment)
        return opencode.objection(session) if self._agent == opencode.NAME else None


def mode_of(session: Session | schema.ConfigOptionUpdate) -> str:
    """Return the session's mode, from its modes or its options, or "" if the agent gives none."""
    if not isinstance(session, schema.ConfigOptionUpdate) and session.modes:
        return session.modes.current_mode_id
    return option_of(session, "mode")


def option_of(session: Session | schema.ConfigOptionUpdate, category: str) -> str:
    return next((str(each.current_value) for each in session.config_options or () if each.category == category), "")
