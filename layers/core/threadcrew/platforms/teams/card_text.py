"""Reads the cards that people send through apps, and the previews of links, as their readers see them."""

from functools import partial

from threadcrew.domain.text.code_blocks import code_block
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, Reader, aside, items, labelled, lines, link, node, nodes, string

SIMPLE = (
    "application/vnd.microsoft.card.hero",
    "application/vnd.microsoft.card.thumbnail",
    "application/vnd.microsoft.teams.card.list",
    "application/vnd.microsoft.teams.card.o365connector",
)

_HOLDERS = ("AdaptiveCard", "Container", "ColumnSet", "Column", "ActionSet", "ImageSet", "TableCell", "Carousel")
_CHILDREN = ("body", "items", "columns", "images", "pages", "actions")
_WORDS = ("title", "subtitle", "activityTitle", "activitySubtitle", "activityText", "text")


def adaptive(reader: Reader, value: object, usual_type: str = "") -> str:
    """Reads an Adaptive Card or one of its elements. A column, a cell and an image may leave out their type."""
    element = node(value)
    kind = string(element, "type") or usual_type
    if element.get("isVisible") is False or not element:
        return ""
    if kind in (*_HOLDERS, "CarouselPage"):
        usual = "Image" if kind == "ImageSet" else "Container"
        children = (child for field in _CHILDREN for child in items(element.get(field)))
        return lines(*(reader.nested(partial(adaptive, reader, usual_type=usual), child) for child in children))
    if kind == "Table":
        cell = partial(reader.nested, partial(adaptive, reader, usual_type="TableCell"))
        return content.table(map(cell, items(row.get("cells"))) for row in nodes(element.get("rows")))
    if kind.startswith("Action."):
        hidden = reader.nested(partial(adaptive, reader), element["card"]) if "card" in element else ""
        return lines(aside("Button", link(string(element, "title"), string(element, "url"))), hidden)
    if kind == "Image":
        return reader.unread_image(string(element, "altText", "name"))
    if (text := _leaf(kind, element)) is not None:
        return text
    fallback = node(element.get("fallback"))
    return reader.nested(partial(adaptive, reader), fallback) if fallback else reader.cannot_read(kind)


def _leaf(kind: str, element: Node) -> str | None:
    match kind:
        case "TextBlock" | "Badge":
            return string(element, "text")
        case "RichTextBlock":
            return "".join(map(_run, items(element.get("inlines"))))
        case "FactSet":
            return _facts(element)
        case "CodeBlock":
            return code_block(string(element, "codeSnippet"))
        case "Media" | "Icon":
            return aside(kind, string(element, "altText", "name"))
        case "CompoundButton":
            return aside("Button", labelled(string(element, "title"), string(element, "description")))
        case _ if kind.startswith("Input."):
            choices = ", ".join(string(each, "title") for each in nodes(element.get("choices")))
            label = link(string(element, "label", "title", "placeholder"), choices)
            return aside("Field", labelled(label, string(element, "value")))
    return None


def simple(reader: Reader, value: object) -> str:
    """Reads a hero, thumbnail, list or connector card, or one of its sections or items."""
    card = node(value)
    parts = (
        reader.nested(partial(simple, reader), each) for key in ("sections", "items") for each in nodes(card.get(key))
    )
    images = (reader.unread_image(string(each, "alt", "title")) for each in nodes(card.get("images")))
    buttons = (each for key in ("buttons", "potentialAction") for each in nodes(card.get(key)))
    return lines(
        *(string(card, key) for key in _WORDS),
        _facts(card),
        *parts,
        *images,
        _address(node(card.get("tap"))),
        *(aside("Button", link(string(each, "title", "name"), _address(each))) for each in buttons),
    )


def _run(inline: object) -> str:
    if isinstance(inline, str):
        return inline
    return link(string(inline, "text"), string(node(inline).get("selectAction"), "url"))


def _facts(holder: Node) -> str:
    facts = nodes(holder.get("facts"))
    return lines(*(labelled(string(each, "title", "name").rstrip(":"), string(each, "value")) for each in facts))


def _address(action: Node) -> str:
    target = next(iter(nodes(action.get("targets"))), None)
    return string(action, "value") if action.get("type") == "openUrl" else string(target, "uri")
