"""Every row of the table of built-in tools leads to working code, and reading the table costs nothing."""

import subprocess
import sys
from pkgutil import resolve_name
from typing import get_type_hints

import pytest

from threadcrew.agents.job import Job
from threadcrew.agents.tools.tool import Toolset
from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.built_in_tools import BUILT_IN_TOOLS
from threadcrew.domain.settings import Settings
from threadcrew_infra.config.schema import Config
from threadcrew_infra.config.tools import spelt


@pytest.mark.parametrize("name", BUILT_IN_TOOLS)
def test_every_row_resolves(name):
    tool = BUILT_IN_TOOLS[name]
    factory = resolve_name(f"threadcrew.agents.tools.{tool.factory}")
    assert list(get_type_hints(factory).values()) == [Job, Bot, Toolset]
    assert tool.about
    assert spelt(name) == name
    assert "." not in name
    if tool.section:
        assert tool.section in Config.model_fields
        assert tool.section in Settings.__struct_fields__


@pytest.mark.parametrize("reader", ["threadcrew.console.bots", "threadcrew_infra.config.schema"])
def test_the_names_are_read_without_the_tools_code(reader):
    code = f"import sys, {reader}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "threadcrew.domain.bots.built_in_tools" in loaded
    assert not loaded & {"pydantic_ai", "mcp", "threadcrew.agents.tools"}
