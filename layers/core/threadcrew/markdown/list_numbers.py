"""The numbers of a list's items. An item that does not count on from the list's `start` gets a `value`, as in HTML."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_ENDS_A_SEQUENCE = ("paragraph_open", "heading_open", "hr", "list_item_close", "blockquote_close")


def plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.after("block", "numbering", _number)


def _number(state: StateCore) -> None:
    """Items that are all numbered 1 count up, also past code, a table or bullets. Other numbers stay as written."""
    counted: dict[int, int] = {}  # for each nesting level, the count reached by items numbered 1
    lists: list[tuple[Token, list[Token]]] = []
    for token in state.tokens:
        if token.type == "ordered_list_open":
            lists.append((token, []))
        elif token.type == "list_item_open" and token.info:
            lists[-1][1].append(token)
        elif token.type == "ordered_list_close":
            counted[token.level] = _number_items(*lists.pop(), counted.get(token.level, 0))
        elif token.type in _ENDS_A_SEQUENCE:
            counted.pop(token.level - min(token.nesting, 0), None)


def _number_items(opening: Token, items: list[Token], counted: int) -> int:
    written = [int(item.info) for item in items]
    if set(written) == {1}:
        if counted:
            opening.attrSet("start", counted + 1)
        return counted + len(items)
    if written != list(range(written[0], written[0] + len(items))):
        for item, number in zip(items, written, strict=True):
            item.attrSet("value", number)
    return 0
