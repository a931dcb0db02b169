"""What `host check` and `host run` tell a host's user about how their `host.yaml` is carried out."""

from collections.abc import Iterator

from threadcrew_host.config import HostConfig
from threadcrew_host.permissions.flags import KEY
from threadcrew_host.trash import KEPT_FOR_DAYS

_ASKS = (
    "OpenCode, Gemini CLI, Claude Code and Codex are started with asking switched on, whatever their own settings say "
    "(OpenCode without subagents), and an agent that we know will not ask fails its step. "
    f"`{KEY}: true` leaves it to the agent's settings"
)
_UNASKED = {
    "acp": f"{KEY} is set, so only the agent's own settings decide what it asks about",
    "openclaw": f"{KEY} is set, so OpenClaw's own tool policy is the only gate",
}


def notes(config: HostConfig) -> Iterator[str]:
    for name, bot in config.agents:
        if bot.runtime != "openai":
            yield f"{name}: {_UNASKED[bot.runtime] if bot.acts_without_asking else _ASKS}."
    if config.builder and not config.builder.require_sandbox:
        yield f"builder: where there is no sandbox, {_ASKS if config.builder.must_ask else _UNASKED['acp']}."
    if any(bot.runtime == "acp" for _, bot in config.agents):
        yield "Secrets are redacted in the text files that an agent hands in."
    if config.new_bots:
        yield f"new_bots: the work of a deleted or moved bot stays in the host's trash for {KEPT_FOR_DAYS} days."
