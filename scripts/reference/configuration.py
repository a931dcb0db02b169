"""The keys of `threadcrew.yaml` and `host.yaml`, from pydantic's JSON schemas."""

from collections.abc import Iterator

from scripts.reference.markdown import Schema, alternatives, default_of, name_of, paragraphs, table, type_of
from threadcrew.domain.caps import MONTHLY_DOLLARS, TOKENS_A_DOLLAR
from threadcrew.domain.settings import PeerRules
from threadcrew_host.config import HostConfig
from threadcrew_infra.config import limits
from threadcrew_infra.config.schema import Config


def of_stack() -> dict[str, str]:
    """Describes `threadcrew.yaml`, adding the bounds and defaults that pydantic's schema does not show."""
    schema = Config.model_json_schema()
    keys = {name: definition["properties"] for name, definition in schema["$defs"].items()}
    for name, key in (keys["Limits"] | keys["Retention"]).items():
        value = alternatives(key)[0]
        value = value.get("items") or value.get("additionalProperties") or value
        least, most = limits.range_of(name)
        if value["type"] != "string":
            value |= {"minimum": least} | ({"maximum": most} if most < float("inf") else {})
    keys["Limits"]["monthly_dollars"]["default"] = MONTHLY_DOLLARS
    keys["Limits"]["monthly_tokens"]["default"] = f"monthly_dollars * {TOKENS_A_DOLLAR}"
    for name, key in keys["LimitsSection"].items():
        key["default"] = getattr(PeerRules(), name)
    return _sections(schema)


def of_host() -> dict[str, str]:
    return _sections(HostConfig.model_json_schema())


def _sections(schema: Schema) -> dict[str, str]:
    sections = {}
    for name, key in schema["properties"].items():
        rows = list(_rows(name, key, schema["$defs"], is_required=False))
        about = rows.pop(0)[-1] if len(rows) > 1 else ""
        most = f"It takes at most {key['maxProperties']} entries." if "maxProperties" in key else ""
        sections[name] = paragraphs(f"{about} {most}".strip(), table(("Key", "Type", "Default", "Meaning"), rows))
    return sections


def _rows(path: str, key: Schema, definitions: Schema, *, is_required: bool) -> Iterator[tuple[str, ...]]:
    """The row of one key, and then those of the keys under it."""
    value, about = alternatives(key)[0], " ".join(key.get("description", "").split())
    entry = value.get("additionalProperties") or value.get("items") or value
    if "$ref" not in entry:
        yield f"`{path}`", type_of(value), default_of(key, is_required=is_required), about
        return
    several = ("list of sections", ".N") if "items" in value else ("sections by name", ".NAME")
    kind, suffix = ("section", "") if entry is value else several
    yield f"`{path}`", kind, "required" * is_required, about
    section, path = definitions[name_of(entry)], path + suffix
    for name, child in section["properties"].items():
        yield from _rows(f"{path}.{name}", child, definitions, is_required=name in section.get("required", ()))
