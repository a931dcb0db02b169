/** Which stars and underscores are emphasis. */
import type { MarkdownIt } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { matchFrom, takeAsText } from "./matching";

const SPECIAL_NAME = /__[a-z][a-z0-9]*(?:_[a-z0-9]+)*__/y; // __init__
const OPERATOR = /(?<=[A-Za-z0-9)])(?:\*(?=[A-Za-z0-9(])|\*\*(?=[0-9]))/y; // 2*3*4, x**2

export function emphasis(parser: MarkdownIt): void {
  parser.use(cjkFriendly);
  parser.inline.State = class extends parser.inline.State {
    override scanDelims(start: number, canSplitWord: boolean) {
      const scanned = super.scanDelims(start, canSplitWord);
      return matchFrom(OPERATOR, this.src, start) ? { ...scanned, can_open: false } : scanned;
    }
  };
  parser.inline.ruler.before("emphasis", "special_name", (state, silent) => {
    const name = matchFrom(SPECIAL_NAME, state.src, state.pos)?.[0];
    return name !== undefined && takeAsText(state, silent, name);
  });
}
