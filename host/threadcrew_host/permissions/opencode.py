"""OpenCode allows everything by default, and has no mode that asks. The plugin in `opencode.js` changes its rules."""

import json
from collections.abc import Mapping
from pathlib import Path

from acp import schema

NAME = "OpenCode"
_PLUGIN = Path(__file__).with_suffix(".js")
_PLUGINS_MODE = "threadcrew-asks"
_SETTINGS = "OPENCODE_CONFIG_CONTENT"


def variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that load the plugin, or none if the settings are no JSON. `objection` reports that."""
    try:
        settings = json.loads(environment.get(_SETTINGS) or "{}")
        return {_SETTINGS: json.dumps(settings | {"plugin": [*settings.get("plugin", ()), _PLUGIN.as_uri()]})}
    except (ValueError, TypeError, AttributeError):
        return {}


def objection(session: schema.NewSessionResponse | schema.LoadSessionResponse) -> str | None:
    """Why this session may act without asking, if it may."""
    selects = (each for each in session.config_options or () if isinstance(each, schema.SessionConfigOptionSelect))
    choices = (choice for each in selects if each.category == "mode" for choice in each.options)
    if any(isinstance(each, schema.SessionConfigSelectOption) and each.value == _PLUGINS_MODE for each in choices):
        return None
    return f"OpenCode has not loaded our plugin. Run it without --pure, and with plain JSON in any {_SETTINGS}"
