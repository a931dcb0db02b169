import DOMPurify from "dompurify";
import MarkdownIt from "markdown-it";
import { addresses } from "./rules/addresses";
import { emphasis } from "./rules/emphasis";
import { formulas } from "./rules/formulas";
import { numbering } from "./rules/numbering";
import { paths } from "./rules/paths";
import { tables } from "./rules/tables";
import { typed } from "./rules/typed";

const SAFE_ADDRESS = /^(?:https?:\/\/|mailto:)/i;

const TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul";

// HTML in a message stays text. An image becomes a link, since loading it would tell its host who has read it.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.validateLink = (address) => SAFE_ADDRESS.test(address);
parser.linkify.set({ fuzzyLink: false }); // README.md is a file, not a site in Moldova

// The core's `markdown/` has the same rules for the other platforms, and tests/markdown_cases.py holds both to them.
parser.disable("lheading"); // a line of "=" or "-" is text or a rule, and never an underline
for (const plugin of [addresses, emphasis, formulas, paths, numbering, tables, typed]) parser.use(plugin);

parser.renderer.rules.image = (tokens, at) => {
  const address = parser.utils.escapeHtml(String(tokens[at]?.attrGet("src") ?? ""));
  return `<a href="${address}">${parser.utils.escapeHtml(tokens[at]?.content ?? "") || address}</a>`;
};

// The content security policy forbids the `style` with which cells are aligned.
parser.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet("style");
    if (style) token.attrs = [["align", String(style).replace("text-align:", "")]];
  }
});

export function sanitised(html: string): DocumentFragment {
  const fragment = DOMPurify.sanitize(html, {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["href", "class", "start", "value", "align"],
    ADD_URI_SAFE_ATTR: ["start", "value", "align"],
    ALLOWED_URI_REGEXP: SAFE_ADDRESS,
    RETURN_DOM_FRAGMENT: true,
  });
  return fragment ?? new DocumentFragment();
}

export function rendered(markdown: string): DocumentFragment {
  const fragment = sanitised(parser.render(markdown));
  for (const link of fragment.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  for (const scrolling of fragment.querySelectorAll<HTMLElement>("pre, table, .formula.display"))
    scrolling.tabIndex = 0;
  return fragment;
}

/** For a quote or an announcement. */
export function plain(markdown: string): string {
  return (rendered(markdown).textContent ?? "").replace(/\s+/g, " ").trim();
}
