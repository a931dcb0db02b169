"""Parses the name and arguments of a tool call written as text, in each syntax that models use.

A reader raises one of `UNREADABLE` for what it cannot parse, and leaves the cursor after all that it has looked at.
The caller resumes from there, so no text is read twice and the time stays linear.
"""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

UNREADABLE = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
MINIMAX_TAG = r"\]<\]minimax\[>\["
"""MiniMax M3 writes this token before each tag of a call."""

Schema = Mapping[str, Any]

_SPACE = re.compile(r"\s*+")
_GEMMA_STRING = r'(?P<quote><\|"\|>|<escape>)(?P<string>.*?)(?:(?P=quote)|\Z)'
_QUOTED = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_BRACKETS = re.compile(rf"{_GEMMA_STRING}|{_QUOTED}|(?P<opens>[\[{{(])|(?P<closes>[\]}})])|(?P<stray>[<`])", re.DOTALL)
_GEMMA_WORDS = re.compile(rf"{_GEMMA_STRING}|{_QUOTED}|(?<![\w$-])(?P<key>[\w$-]++)(?=\s*+:)", re.DOTALL)
_CALL_KEYS = {"name", "arguments", "parameters", "id", "type", "index"}
_PYTHON_WORDS = {"True": True, "False": False, "None": None}


class WrittenCall(NamedTuple):
    tool: str
    arguments: object


class Cursor:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text, self.position = text, position

    def take(self, pattern: str) -> re.Match[str] | None:
        """Consumes white space and a match of the pattern. Without a match, the cursor does not move."""
        space = _SPACE.match(self.text, self.position)
        if found := space and re.compile(pattern).match(self.text, space.end()):
            self.position = found.end()
        return found

    def expect(self, pattern: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise ValueError(f"expected {pattern}")

    def until(self, pattern: str) -> str:
        """The text before the next match. Moves past that match, or to the end if there is none."""
        start, found = self.position, re.compile(pattern).search(self.text, self.position)
        self.position = found.end() if found else len(self.text)
        if not found:
            raise ValueError(f"expected {pattern}")
        return self.text[start : found.start()]

    def bracketed(self) -> str:
        """Consumes and returns the text from the next opening bracket to its matching closing one."""
        start, depth = self.expect(r"(?=[\[{(])").end(), 0
        for token in _BRACKETS.finditer(self.text, start):
            if token["stray"]:
                self.position = token.start()
                raise ValueError("a bracket is not closed")
            depth += bool(token["opens"]) - bool(token["closes"])
            if depth == 0:
                self.position = token.end()
                return self.text[start : self.position]
        self.position = len(self.text)
        raise ValueError("a bracket is not closed")


Reader = Callable[[Cursor, Mapping[str, Schema]], list[WrittenCall]]
"""Parses the calls at a cursor. It also gets the schema of each tool that the model was offered."""
Arguments = Callable[[Cursor, Schema], object]

# Whole calls


def named(head: str, arguments: Arguments) -> Reader:
    """Makes a reader for calls that begin with the pattern `head`, whose first group is the tool's name."""

    def read(cursor: Cursor, offered: Mapping[str, Schema]) -> list[WrittenCall]:
        tool = cursor.expect(head)[1]
        return [WrittenCall(tool, arguments(cursor, offered.get(tool, {})))]

    return read


def json_calls(cursor: Cursor, _offered: Mapping[str, Schema]) -> list[WrittenCall]:
    """Reads consecutive JSON objects that name their tool, or lists of such objects."""
    calls = _calls_in(_json(cursor.bracketed()))
    while cursor.take(r"[;,]?\s*+(?=\{)"):
        calls += _calls_in(_json(cursor.bracketed()))
    return calls


def python_calls(cursor: Cursor, _offered: Mapping[str, Schema]) -> list[WrittenCall]:
    """Reads `tool(key=value)`, or a list of such calls. The source is parsed, and never run."""
    calls: list[WrittenCall] = []
    while start := cursor.take(r"[\w.]++(?=\()|(?=\[)"):
        node = ast.parse(start[0] + cursor.bracketed(), mode="eval").body
        calls += map(_python_call, node.elts if isinstance(node, ast.List) else [node])
    return calls


def _calls_in(value: object) -> list[WrittenCall]:
    match value:
        case list(calls) | {"tool_calls": list(calls)}:
            return [call for each in calls for call in _calls_in(each)]
        case {"function": dict(function)}:
            return _calls_in(function)
        case {"name": str(tool), **rest} if rest.keys() <= _CALL_KEYS:  # a tool's definition has a description too
            arguments = rest.get("arguments", rest.get("parameters")) or {}
            return [WrittenCall(tool, _json(arguments) if isinstance(arguments, str) else arguments)]
    raise ValueError("this JSON is no call")


def _python_call(node: ast.expr) -> WrittenCall:
    match node:
        case ast.Call(ast.Name("print"), [ast.Call() as printed], []):
            return _python_call(printed)
        case ast.Call(ast.Name(tool) | ast.Attribute(ast.Name("default_api"), tool), [], keywords):
            if all(each.arg for each in keywords):
                return WrittenCall(tool, {each.arg: ast.literal_eval(each.value) for each in keywords})
    raise ValueError("this is no call with named arguments")


# Arguments


def json_object(cursor: Cursor, _schema: Schema) -> object:
    return _json(cursor.bracketed())


def gemma_object(cursor: Cursor, _schema: Schema) -> object:
    """Reads Gemma's arguments: JSON with bare keys, and a special token on each side of a string."""

    def as_json(word: re.Match[str]) -> str:
        return json.dumps(word["key"] or word["string"]) if word["key"] or word["quote"] else word[0]

    return _json(_GEMMA_WORDS.sub(as_json, cursor.bracketed()))


def parameters(opens: str, closes: str) -> Arguments:
    """Makes a reader for tagged arguments. `opens` has the group `key`, and may have `string` to mark a string."""

    def read(cursor: Cursor, schema: Schema) -> object:
        arguments = {}
        while tag := cursor.take(opens):
            if re.search(opens, value := cursor.until(closes)):
                raise ValueError("an argument is not closed")
            its_schema = _member(schema, schema, tag["key"])
            arguments[tag["key"]] = value if tag.groupdict().get("string") else _typed(value, its_schema, schema)
        return arguments

    return read


def nested_elements(cursor: Cursor, root: Schema) -> object:
    """Reads MiniMax M3's arguments: an element for each key, and an `item` for each member of a list."""

    def children(schema: Schema) -> object:
        found = []
        while tag := cursor.take(rf"{MINIMAX_TAG}<([^/<>]{{1,128}})>"):
            found.append((tag[1], element(tag[1], _member(schema, root, tag[1]))))
        is_list = found and all(key == "item" for key, _ in found) and "object" not in _types(schema, root)
        return [value for _, value in found] if is_list else dict(found)

    def element(key: str, schema: Schema) -> object:
        value = children(schema) or _typed(cursor.until(f"(?={MINIMAX_TAG})"), schema, root)
        if cursor.expect(rf"{MINIMAX_TAG}</([^<>]{{1,128}})>")[1] != key:
            raise ValueError("an element is not closed")
        return value

    return children({"type": "object", **root})


def _json(source: str) -> object:
    return json.loads(source, strict=False)  # models leave line breaks in strings


# Values that are written without their type


def _typed(value: str, schema: Schema, root: Schema) -> object:
    """Converts a value to its schema's type. One that does not fit stays text, so the tool can tell the model why."""
    types, word = _types(schema, root), value.strip()
    if "string" in types:
        return None if "null" in types and word == "null" else value
    if not word and types & {"array", "object"}:
        return [] if "array" in types else {}
    with suppress(ValueError):
        return _PYTHON_WORDS[word] if word in _PYTHON_WORDS else _json(word)
    return value


def _types(schema: Schema, root: Schema) -> set[str]:
    types: set[str] = set()
    for each in _alternatives(schema, root):
        stated = each.get("type", [])
        types.update(stated if isinstance(stated, list) else [stated])
        types.update("string" for member in each.get("enum", ()) if isinstance(member, str))
    return types


def _member(schema: Schema, root: Schema, key: str) -> Schema:
    """The schema of an object's property, or of a list's items."""
    members = (_at(each, "properties", key) or _at(each, "items") for each in _alternatives(schema, root))
    return next(filter(None, members), {})


def _alternatives(schema: Schema, root: Schema) -> list[Schema]:
    options = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    schemas = (each for each in options if isinstance(each, Mapping))
    return [_at(root, *str(each["$ref"]).split("/")[1:]) if "$ref" in each else each for each in schemas]


def _at(schema: Schema, *path: str) -> Schema:
    for key in path:
        schema = inner if isinstance(inner := schema.get(key), Mapping) else {}
    return schema
