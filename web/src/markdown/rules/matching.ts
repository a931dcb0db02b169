import type { StateInline } from "markdown-it";

/** The match of a sticky pattern at a position, or the next match of a global one. */
export function matchFrom(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

/** Ends an inline rule that has found text in which nothing is markup. */
export function takeAsText(state: StateInline, silent: boolean, text: string): true {
  if (!silent) state.push("text", "", 0).content = text;
  state.pos += text.length;
  return true;
}
