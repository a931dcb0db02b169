"""How two configurations differ, in lines for a person. No line shows a secret."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from msgspec import structs

from threadcrew.domain.bots.bot import Bot, BotVersion, Material
from threadcrew.domain.bots.built_in_tools import grantable
from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.settings import (
    BUILT_IN,
    CONCIERGE,
    DEFAULT_MODEL,
    MCP_KEY,
    SEARCH_KEY,
    Credentials,
    Federation,
    Settings,
)
from threadcrew.domain.task.plans import Plan
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.domain.webchat.web_settings import Web
from threadcrew_infra.config.storage import Applied
from threadcrew_infra.config.stricter_defaults import stricter_defaults
from threadcrew_infra.platforms import setup_type

_LONGEST_SHOWN = 60


class _Hidden(NamedTuple):
    """A value that is compared and never shown: a secret, or a URL, which may contain one."""

    value: object


def differences(old: Applied, new: Applied) -> list[str]:
    return list(_between(_tree(old), _tree(new), ()))


def cautions(old: Applied, new: Applied) -> Iterator[str]:
    """Yields warnings about the effects of a change that the difference does not show."""
    if old.settings.url and old.settings.defaults < new.settings.defaults:
        changed = {name: (each.bot, each.card) for name, each in old.own.items()}
        yield from stricter_defaults(new.settings, (new.bots | changed).values())
    for name in sorted(new.settings.limits.bot_monthly_dollars.keys() - {*BUILT_IN, *new.bots, *old.own}):
        yield f"limits.bot_monthly_dollars has a cap for {name}, and there is no bot of that name."
    for name, own in old.own.items():
        if name in old.bots and old.bots[name] != new.bots.get(name):
            verb = "replaces" if name in new.bots else "deletes"
            yield f"This configuration {verb} version {own.number} of {name}, which was made in a chat or the console."
        elif lost := [need for need in _unmet(own, new) if need not in _unmet(own, old)]:
            yield f"{name} still uses {' and '.join(lost)}, which this configuration no longer has."


def lacks(bot: Bot, settings: Settings) -> list[str]:
    offered = grantable(settings)
    tools = [name for name in dict.fromkeys(tool.partition(".")[0] for tool in bot.tools) if name not in offered]
    return tools if bot.model in (DEFAULT_MODEL, *settings.chat_models) else [f"the model {bot.model}", *tools]


def _unmet(bot_version: BotVersion, applied: Applied) -> list[str]:
    if host := bot_version.card.host:
        return [] if host in applied.hosts else [f"the host {host}"]
    return lacks(bot_version.bot, applied.settings)


def _tree(applied: Applied) -> dict[str, object]:
    settings = applied.settings
    models = {
        name: structs.asdict(model)
        | {"base_url": _Hidden(model.base_url), "api_key": _Hidden(applied.model_keys.get(name))}
        for name, model in settings.models.items()
    }
    bots = {
        name: structs.asdict(bot)
        | structs.asdict(card.replace(text=""))
        | {"outside": structs.asdict(card.outside)}
        | {"card": card.text, "skills": _materials(bot.skills), "knowledge": _materials(bot.knowledge)}
        for name, (bot, card) in applied.bots.items()
    }
    hosts = {
        name: {
            "installations": host.offered,
            "wake": _Hidden(host.wake),
            "secret": _Hidden(applied.wake_secrets.get(name)),
        }
        for name, host in applied.hosts.items()
    }
    platforms = {
        name: structs.asdict(app) | _secrets(name, applied.credentials[name]) for name, app in settings.apps.items()
    }
    sections = _tools(applied) | {
        "crews": {name: _crew(plan) for name, plan in applied.crews.items()},
        "triggers": {name: _trigger(*each) for name, each in applied.triggers.items()},
        "new_bots": structs.asdict(settings.new_bots),
        "builds": structs.asdict(settings.builds),
        "federation": _federation(settings.federation),
        "time_zone": settings.time_zone,
        "daily_summary": settings.daily_summary or None,
        "url": settings.url,
        "preview_url": settings.preview_url,
        "limits": asdict(settings.limits),
        "retention": asdict(settings.retention),
        "web": _web(settings.web, applied.oidc_credentials),
    }
    if CONCIERGE in bots:
        sections[CONCIERGE] = bots.pop(CONCIERGE)
    return {"language": settings.language, "models": models, "bots": bots, "hosts": hosts, **platforms, **sections}


def _crew(plan: Plan) -> dict[str, object]:
    steps = {str(n): {"bot": each.bot, "duty": each.duty, "round": each.round} for n, each in enumerate(plan.steps)}
    return {"goal": plan.goal, "bounds": plan.bounds, "kind": plan.kind, "room": plan.wants_room, "steps": steps}


def _trigger(trigger: Trigger, secret: str) -> dict[str, object]:
    source = {str(trigger.source.__struct_config__.tag): structs.asdict(trigger.source) | {"secret": _Hidden(secret)}}
    place = {"room": trigger.address.room_key, "as": trigger.author.id}
    return source | place | {"when": trigger.when, "key": trigger.key, "request": trigger.request}


def _materials(materials: tuple[Material, ...]) -> dict[str, object] | _Hidden:
    if any(material.documents for material in materials):
        return _Hidden(materials)
    return {material.name: _Hidden(material) for material in materials}


def _tools(applied: Applied) -> dict[str, object]:
    def reached(url: str, key_name: str) -> dict[str, _Hidden]:
        key = applied.model_keys.get(key_name)
        return {"url": _Hidden(url), "api_key": _Hidden(key and key.api_key)}

    search, servers = applied.settings.search, applied.settings.mcp
    mcp = {name: structs.asdict(server) | reached(server.url, MCP_KEY + name) for name, server in servers.items()}
    for name, server in servers.items():
        del mcp[name]["oauth"], mcp[name]["sigv4"], mcp[name]["program"]
        if server.program:
            mcp[name]["command"] = _Hidden(server.program)
        if (key := applied.model_keys.get(MCP_KEY + name)) and key.program:
            mcp[name]["env"] = {variable: _Hidden(value) for variable, value in key.program.env}
        if (key := applied.model_keys.get(MCP_KEY + name)) and key.headers:
            mcp[name]["headers"] = {header: _Hidden(value) for header, value in key.headers}
        if server.sigv4:
            mcp[name]["sigv4"] = structs.asdict(server.sigv4)
        if server.oauth:
            secret = _Hidden(applied.oauth_credentials[name].client_secret)
            mcp[name]["oauth"] = structs.asdict(server.oauth) | {"client_secret": secret}
    return {"mcp": mcp, **({"search": structs.asdict(search) | reached(search.url, SEARCH_KEY)} if search else {})}


def _federation(federation: Federation) -> dict[str, object]:
    return {
        "name": federation.name,
        "hub": federation.hub,
        "search": {"people": federation.searchers, "roles": federation.searching_roles},
        "limits": structs.asdict(federation.rules),
        "peers": {name: structs.asdict(rules) for name, rules in federation.peers.items()},
    }


def _web(web: Web, credentials: Credentials) -> dict[str, object]:
    decrypted = {"issuer": credentials.api_url, "client_secret": _Hidden(credentials.client_secret)}
    oidc = {"oidc": structs.asdict(web.oidc) | decrypted} if web.oidc else {}
    return {"sign_in_from_chat": web.sign_in_from_chat, "sign_in_from_invited": web.sign_in_from_invited, **oidc}


def _secrets(app: str, credentials: Credentials) -> dict[str, _Hidden]:
    words = setup_type(platform_of(app)).credential_keys
    return {words.get(name, name): _Hidden(value) for name, value in structs.asdict(credentials).items()}


def _between(old: dict[str, object], new: dict[str, object], path: tuple[str, ...]) -> Iterator[str]:
    for key in old | new:
        name, before, after = ".".join((*path, key)), old.get(key), new.get(key)
        if key not in old or key not in new:
            yield f"{'+' if key in new else '-'} {name}"
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _between(before, after, (*path, key))
        elif before != after:
            yield f"~ {name}: {'changed' if _Hidden in (type(before), type(after)) else _change(before, after)}"


def _change(before: object, after: object) -> str:
    shown = [json.dumps(value, ensure_ascii=False) for value in (before, after)]
    return " → ".join(shown) if max(map(len, shown)) <= _LONGEST_SHOWN else "changed"
