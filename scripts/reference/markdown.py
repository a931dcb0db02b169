"""Markdown for tables, and for the types, bounds and defaults in a JSON schema."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

Schema = dict[str, Any]

_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false"}
_FORMATS = {"path": "path", "ipv4network": "IPv4 network"}
_BOUNDS = (
    ("minimum", "maximum", ""),
    ("minLength", "maxLength", " characters"),
    ("minItems", "maxItems", " items"),
    ("minProperties", "maxProperties", " entries"),
)


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Formats a table without its empty columns. A table without rows gives ""."""
    if not (rows := list(rows)):
        return ""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    head, *body = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in zip(*columns, strict=True))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def name_of(reference: Schema) -> str:
    return reference["$ref"].rpartition("/")[2]


def alternatives(schema: Schema) -> list[Schema]:
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def type_of(schema: Schema) -> str:
    """Describes a schema's type and bounds. A named schema becomes a link to its heading."""
    if (options := alternatives(schema)) != [schema]:
        return ", or ".join(map(type_of, options))
    if "$ref" in schema:
        return f"[{name_of(schema)}](#{name_of(schema).lower()})"
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(map(_literal, choices))
    kind = _FORMATS.get(schema.get("format", "")) or _TYPES.get(schema.get("type", "")) or schema.get("type", "any")
    if "prefixItems" in schema:
        return f"list of exactly: {'; '.join(map(type_of, schema['prefixItems']))}"
    bounds = f" ({found})" if (found := ", ".join(_bounds(schema))) else ""
    if kind == "array":
        return f"list{bounds} of {type_of(schema.get('items', {}))}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map{bounds} of names to {type_of(values)}"
    return kind + bounds


def default_of(schema: Schema, *, is_required: bool) -> str:
    if is_required:
        return "required"
    return "" if schema.get("default") in (None, "", [], {}) else _literal(schema["default"])


def _bounds(schema: Schema) -> Iterable[str]:
    for lower, upper, unit in _BOUNDS:
        least, most = (f"{schema[key]:,}".removesuffix(".0") if key in schema else "" for key in (lower, upper))
        if least or most:
            span = f"{least} to {most}" if least and most else f"at least {least}" if least else f"at most {most}"
            yield span + (unit if span != "at least 1" else unit.removesuffix("s"))
    if "exclusiveMinimum" in schema:
        yield f"over {schema['exclusiveMinimum']:g}"
    if "pattern" in schema:
        yield f"matching `` {schema['pattern']} ``" if "`" in schema["pattern"] else f"matching `{schema['pattern']}`"


def _literal(value: object) -> str:
    return f"`{value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)}`"
