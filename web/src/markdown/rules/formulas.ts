/**
 * TeX between $$ and $$, \[ and \], \( and \), or $ and $, and in an environment such as align. The same marks also stand
 * for prices, shell variables and escaped brackets, so what lies between them has to look like a formula.
 */
import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";
import { LETTERS, STOPS } from "./cjk";
import { matchFrom } from "./matching";

const MOST_LINES = 100;
const TEX = String.raw`(?:[^\\\x60]|\\[^()[\]\x60])`; // it holds no other delimiter, so a search ends at the next one
const ENVIRONMENT = String.raw`\{(?:equation|align|gather|multline)\*?\}`;
const FORMULA = new RegExp(
  [
    String.raw`(?<!\$)\$\$(?![,.;:)])(?<dollars>(?:(?!\$\$)${TEX})+)\$\$(?!\$)`,
    String.raw`\\\[(?<brackets>${TEX}+)\\\]`,
    String.raw`(?<![A-Za-z0-9/])\\\((?<parentheses>${TEX}+)\\\)`,
    String.raw`(?<![A-Za-z0-9$])\$(?![\s,.;:)/])(?<dollar>(?:(?![$\n]|\*\*)${TEX})+)(?<!\s)\$(?![\w{($])`,
    String.raw`(?<environment>\\begin${ENVIRONMENT}(?:(?!\\(?:begin|end)${ENVIRONMENT})${TEX})+\\end${ENVIRONMENT})`,
    String.raw`^(?:\$\$|\\\[) *\n(?<unfinished>(?:(?!\n *\n|\$\$)${TEX})+)$`,
  ].join("|"),
  "y",
);
const SIGN_OF_TEX = /\\[A-Za-z]|(?<!\\)[=^_<>+*{]/;
const PROSE = new RegExp(String.raw`\p{L}{4}|\p{L}{2}\s|\s\p{L}{2}|[${LETTERS}${STOPS}]`, "u");
const MAY_OPEN = /\$\$|\\[[(]|\\begin/;
const NEXT_MARK = /`[^`\n]*`|[\\$\n]/g;

type Formula = { tex: string; isDisplay: boolean; end: number };

/** A formula is shown as its source, until `typeset` replaces that. */
export function formulas(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "formula", formula);
  parser.block.ruler.before("paragraph", "formula_lines", formulaLines, { alt: ["paragraph"] });
  // In a tight list paragraphs have no tags, so the two that such lines make would run together.
  parser.renderer.rules.paragraph_close = (tokens, at, options, _, renderer) =>
    tokens[at]?.hidden && tokens[at + 1]?.type === "paragraph_open"
      ? "<br>\n"
      : renderer.renderToken(tokens, at, options);
  parser.renderer.rules.formula = (tokens, at) =>
    `<span class="formula ${tokens[at]?.info}"><code>${parser.utils.escapeHtml(tokens[at]?.content ?? "")}</code></span>`;
}

export function formulaAt(text: string, position: number): Formula | undefined {
  const found = matchFrom(FORMULA, text, position);
  const [kind, tex] = Object.entries(found?.groups ?? {}).find(([, tex]) => tex?.trim()) ?? [];
  if (!found || !tex) return;
  const isSetApart = (position === 0 || text[position - 1] === "\n") && /^ *\n/.test(tex);
  const looksLikeTex = SIGN_OF_TEX.test(tex) || (kind !== "brackets" && !PROSE.test(tex));
  if (!(isSetApart || (looksLikeTex && !tex.includes("\n\n")))) return;
  return { tex: tex.trim(), isDisplay: kind !== "dollar" && kind !== "parentheses", end: position + found[0].length };
}

function formula(state: StateInline, silent: boolean): boolean {
  const found = formulaAt(state.src, state.pos);
  if (!found || found.end > state.posMax) return false;
  if (!silent)
    Object.assign(state.push("formula", "", 0), { content: found.tex, info: found.isDisplay ? "display" : "" });
  state.pos = found.end;
  return true;
}

/** Keeps the lines of a formula in one paragraph, so that none is read as a list item, a quote or a rule. */
function formulaLines(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (!MAY_OPEN.test(line(state, start))) return false;
  const joined = linesJoinedByFormulas(linesFrom(state, start, end).join("\n"));
  const count = joined.split("\n").length;
  if (count === 1) return false;
  if (silent) return true;
  state.line = start + count;
  state.push("paragraph_open", "p", 1);
  Object.assign(state.push("inline", "", 0), { content: joined.trim(), children: [] });
  state.push("paragraph_close", "p", -1);
  return true;
}

function line(state: StateBlock, number: number): string {
  return state.src.slice((state.bMarks[number] ?? 0) + (state.tShift[number] ?? 0), state.eMarks[number]);
}

/** As far as a formula could reach: within the present list item or quote. */
function linesFrom(state: StateBlock, start: number, end: number): string[] {
  const lines = [line(state, start)];
  for (let number = start + 1; number < Math.min(end, start + MOST_LINES); number++) {
    if ((state.sCount[number] ?? 0) < state.blkIndent && !state.isEmpty(number)) break;
    lines.push(line(state, number));
  }
  return lines;
}

/** The text up to the first line break that no formula spans. */
function linesJoinedByFormulas(text: string): string {
  for (let mark = matchFrom(NEXT_MARK, text, 0); mark; ) {
    if (mark[0] === "\n") return text.slice(0, mark.index);
    const isEscape = mark[0] === "\\" && text[mark.index + 1] !== "\n";
    mark = matchFrom(
      NEXT_MARK,
      text,
      formulaAt(text, mark.index)?.end ?? mark.index + mark[0].length + Number(isEscape),
    );
  }
  return text;
}
