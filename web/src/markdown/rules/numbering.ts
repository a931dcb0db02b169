/** Items that are all numbered 1 count up, also past code, a table or bullets. Other numbers stay as written. */
import type { MarkdownIt, Token } from "markdown-it";

const ENDS_A_SEQUENCE = ["paragraph_open", "heading_open", "hr", "list_item_close", "blockquote_close"];

type List = { opening: Token; items: Token[] };

export function numbering(parser: MarkdownIt): void {
  parser.core.ruler.after("block", "numbering", ({ tokens }) => {
    const counted = new Map<number, number>(); // by the level of a list, how far the 1s before it have got
    const lists: List[] = [];
    for (const token of tokens) {
      const closed = token.type === "ordered_list_close" && lists.pop();
      if (closed) counted.set(token.level, numberItems(closed, counted.get(token.level) ?? 0));
      else if (token.type === "ordered_list_open") lists.push({ opening: token, items: [] });
      else if (token.type === "list_item_open" && token.info) lists.at(-1)?.items.push(token);
      else if (ENDS_A_SEQUENCE.includes(token.type)) counted.delete(token.level - Math.min(token.nesting, 0));
    }
  });
}

function numberItems({ opening, items }: List, counted: number): number {
  if (items.every((item) => item.info === "1")) {
    opening.attrSet("start", String(counted + 1));
    return counted + items.length;
  }
  for (const item of items) item.attrSet("value", item.info);
  return 0;
}
