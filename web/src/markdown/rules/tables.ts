/** Keeps all that a table's rows hold. The parser cuts a row at every pipe, and drops the cells that the head lacks. */
import type { MarkdownIt, Token } from "markdown-it";
import { formulaAt } from "./formulas";
import { matchFrom } from "./matching";

const MARK = /\\\||`[^`]*`|[|$\\]/g;
const LINE_BREAK = /(`[^`]*`)|<br ?\/?>/gi;

export function tables(parser: MarkdownIt): void {
  parser.core.ruler.after("block", "table_cells", ({ src, tokens }) => {
    const lines = src.split("\n");
    let [line, row] = ["", [] as Token[]];
    for (const [at, token] of tokens.entries()) {
      if (token.type === "tr_open") [line, row] = [lines[token.map?.[0] ?? 0] ?? "", []];
      else if (tokens[at - 1]?.type === "td_open") row.push(token);
      else if (token.type === "tr_close" && row.length > 0) fill(row, line.replace(/^[> \t]*/, "").trimEnd());
    }
  });
}

/** In a row with too many pipes, those in code and formulas are text. The last cell takes what is left over. */
function fill(row: Token[], line: string): void {
  const inside = line.replace(/^\||(?<!\\)\|$/g, "");
  const recut = inside.split(/(?<!\\)\|/).length > row.length && cells(inside, row.length);
  for (const [at, token] of row.entries()) {
    const content = recut ? (recut[at] ?? "").trim().replaceAll("\\|", "|") : token.content;
    token.content = content.replace(LINE_BREAK, (_, code) => code ?? "\n");
  }
}

function cells(line: string, most: number): string[] {
  const found: string[] = [];
  let start = 0;
  for (let mark = matchFrom(MARK, line, 0); mark && found.length < most - 1; ) {
    if (mark[0] === "|") {
      found.push(line.slice(start, mark.index));
      start = mark.index + 1;
    }
    mark = matchFrom(MARK, line, formulaAt(line, mark.index)?.end ?? mark.index + mark[0].length);
  }
  return [...found, line.slice(start)];
}
