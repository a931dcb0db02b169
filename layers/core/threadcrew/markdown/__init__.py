"""Markdown as models write it: CommonMark with tables, and with rules for the text that CommonMark would damage.

`web/src/markdown/` has the same rules for the browser. `tests/markdown_cases.py` holds both to the same readings.
"""

from markdown_it import MarkdownIt

from threadcrew.markdown import addresses, emphasis, formulas, list_numbers, paths, tables

DEEPEST_NESTING = 40


def standard_parser() -> MarkdownIt:
    """Reads Markdown as other programs do."""
    # Without references, a list of sources stays visible, and a short text cannot expand into a thousand links.
    parser = MarkdownIt("gfm-like", {"html": False, "maxNesting": DEEPEST_NESTING}).disable("reference")
    parser.normalizeLinkText = str  # type: ignore[assignment, method-assign]  # an address is shown as written
    parser.linkify = addresses.Addresses()
    return parser


def new_parser() -> MarkdownIt:
    parser = standard_parser().disable("lheading")  # a line of "=" or "-" is text or a rule, and never an underline
    parser.linkify = addresses.AddressesBesideCjk()
    for plugin in (emphasis.plugin, formulas.plugin, paths.plugin, list_numbers.plugin, tables.plugin):
        parser.use(plugin)
    return parser
