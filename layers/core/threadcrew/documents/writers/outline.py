"""Reads Markdown as its tables, and the lines of text around them."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markdown_it.tree import SyntaxTreeNode

from threadcrew.documents import delimiters
from threadcrew.documents.writers.tables import Table
from threadcrew.documents.writers.written_cells import typed
from threadcrew.markdown import new_parser


def tree_of(markdown: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(new_parser().parse(markdown))


def outline(markdown: str, title: str = "") -> list[Table | str]:
    """A heading, or else `title`, becomes the title of a table that follows it before the next heading."""
    items: list[Table | str] = [title] if title else []
    heading = 0 if title else None
    for node in _leaves(tree_of(markdown)):
        if node.type == "table":
            rows = [[plain(cell) for cell in row.children] for row in rows_of(node)]
            items.append(table_of("" if heading is None else str(items.pop(heading)), rows))
            heading = None
        elif text := plain(node):
            heading = len(items) if node.type == "heading" else heading
            items.append(text)
    return items


def rows_of(table: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    return [row for section in table.children for row in section.children]


def table_of(title: str, rows: Sequence[Sequence[str]]) -> Table:
    columns = [[cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue="")]
    cells = zip(*(typed(column[1:]) for column in columns), strict=True)
    return Table(title, [column[0] for column in columns], list(cells))


def delimited(text: str) -> tuple[list[list[str]], str]:
    """The rows of a CSV text, and its delimiter. Bars delimit only if declared, since no spreadsheet guesses them."""
    text = text.lstrip("\ufeff")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    delimiter, _ = delimiters.find(text.encode(errors="replace"), among="\t;,")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)), delimiter


def plain(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    text = "".join(map(plain, node.children)) if node.children or node.is_nested else node.content.rstrip("\n")
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    return f"{text} ({address})" if address and not node.markup and address != text else text


def _leaves(parent: SyntaxTreeNode) -> Iterator[SyntaxTreeNode]:
    for node in parent.children:
        if node.type in ("blockquote", "bullet_list", "ordered_list", "list_item"):
            yield from _leaves(node)
        else:
            yield node
