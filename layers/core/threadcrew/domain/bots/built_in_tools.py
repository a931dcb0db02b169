"""The built-in tools that a bot can be granted by name. Reading this table imports none of their code."""

from typing import NamedTuple

from threadcrew.domain.settings import Settings

SEARCH, FETCH = "search", "fetch"


class BuiltInTool(NamedTuple):
    factory: str
    """`module:function` in `agents/tools/`. The function takes a `Job` and a `Bot`, and returns a `Toolset`."""
    about: str
    """The hint that the console shows beside the tool's name."""
    section: str = ""
    """The section that names the tool's provider, if it needs one. `Config` and `Settings` both have this field."""

    def is_configured(self, config: object) -> bool:
        return not self.section or getattr(config, self.section) is not None


BUILT_IN_TOOLS = {
    SEARCH: BuiltInTool("web:search", "Searches the web. Needs no approval.", section="search"),
    FETCH: BuiltInTool("web:fetch", "Reads a public web page. Needs no approval."),
}


def grantable(settings: Settings) -> list[str]:
    """The names of the built-in tools and MCP servers that this deployment can give to a bot."""
    return [*(name for name, tool in BUILT_IN_TOOLS.items() if tool.is_configured(settings)), *settings.mcp]
