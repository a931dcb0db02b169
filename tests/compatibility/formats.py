"""Describes stored types and values by paths, which hold only what is stored and no name of a class or a module.

`task.question<plan>.digest` is a field of a union's member, and `task.state=paused` is one of a field's choices.
"""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import inspect

from threadcrew.delivery.phrasebook import say
from threadcrew.domain.phrases import Phrase

_fields = cache(msgspec.structs.fields)


class Feature(NamedTuple):
    """A field, a member of a union, or a choice."""

    path: str
    identity: tuple
    """The same for all paths that lead to one field of one class."""
    details: dict = {}
    """A field's default, if it has one."""


def declared(types) -> Iterator[Feature]:
    """All features of the types, whose names begin the paths."""
    for name, info in zip(types, inspect.multi_type_info(types.values()), strict=True):
        yield Feature(name, (name,))
        yield from _declared(info, name, (name,), ())


def _declared(info, path, owner, outer):
    match info:
        case inspect.StructType() | inspect.DataclassType() if info.cls not in outer:
            if tag := getattr(info, "tag", None):
                yield Feature(path := f"{path}<{tag}>", (*owner, tag))
            for position, field in enumerate(info.fields):
                inner, identity = _field_path(path, info.cls, position, field), (info.cls, field.name)
                yield Feature(inner, identity, {} if field.required else {"default": _plain(_default(field))})
                yield from _declared(field.type, inner, identity, (*outer, info.cls))
        case inspect.EnumType() | inspect.LiteralType():
            for choice in getattr(info, "values", None) or [member.value for member in info.cls]:
                yield Feature(f"{path}={choice}", (*owner, choice))
        case _:
            for part in _parts(info):
                yield from _declared(part, path, owner, outer)


def _parts(info):
    match info:
        case inspect.UnionType():
            return info.types
        case inspect.TupleType():
            return info.item_types
        case inspect.CollectionType():
            return [info.item_type]
        case inspect.DictType():
            return [info.key_type, info.value_type]
        case inspect.Metadata():
            return [info.type]
    return []


def walk(path, value) -> Iterator[tuple[str, object]]:
    """The paths of a value's tags and choices, and of its fields that are not at their defaults, with their values."""
    match value:
        case msgspec.Struct():
            if tag := value.__struct_config__.tag:
                yield (path := f"{path}<{tag}>"), value
            for position, field in enumerate(_fields(type(value))):
                inner, content = _field_path(path, type(value), position, field), getattr(value, field.name)
                if field.required or content != _default(field):
                    yield inner, content
                yield from walk(inner, content)
        case tuple() | list() | set() | frozenset() | dict():
            for part in [*value, *value.values()] if isinstance(value, dict) else value:
                yield from walk(path, part)
        case Enum() | str() | int():
            yield f"{path}={getattr(value, 'value', value)}", value
        case _ if hasattr(value, "__dataclass_fields__"):  # stored with all of its fields
            yield from ((f"{path}.{name}", part) for name, part in vars(value).items())


def _field_path(path, cls, position, field):
    is_array = issubclass(cls, msgspec.Struct) and cls.__struct_config__.array_like
    return f"{path}[{position}].{field.encode_name}" if is_array else f"{path}.{field.encode_name}"


def _default(field):
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default


def _plain(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def lost(stored, kept, path="") -> list[str]:
    """The paths in one JSON value that another lacks, or has a different value at. It may have more."""
    match stored, kept:
        case dict(), dict():
            return [
                gone
                for name, value in stored.items()
                for gone in (lost(value, kept[name], f"{path}/{name}") if name in kept else [f"{path}/{name}"])
            ]
        case list(), list():
            return lost(dict(enumerate(stored)), dict(enumerate(kept)), path)
    return [] if stored == kept else [path or "/"]


def fault_in_wording(phrase, language="en"):
    """Why a stored phrase cannot be put into words, if it cannot."""
    try:
        say(Phrase(phrase.key, phrase.values | phrase.sealed), language)
    except KeyError as missing:
        return f"{phrase.key} lacks {missing}"
    return None


def lost_by_opening(body, type_):
    """Decoding alone proves little, because it skips the fields that it does not know."""
    return lost(msgspec.json.decode(body), _plain(msgspec.json.decode(body, type=type_)))
