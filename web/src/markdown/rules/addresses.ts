/** No space parts an address from the Chinese or Japanese that follows it. */
import type { MarkdownIt } from "markdown-it";
import { LETTERS, STOPS } from "./cjk";

const LOOKED_AT = 2000;
const CJK = new RegExp(`[${LETTERS}${STOPS}]`, "gu");
// CJK letters are part of an address where they begin a segment or a value, or where more of the address follows them.
const ADDRESS = new RegExp(
  String.raw`^(?:[^\s${LETTERS}${STOPS}]|(?<=[/=#_+-])[${LETTERS}][\p{L}\p{N}_.]*|[${LETTERS}]+(?=[/.][A-Za-z0-9]))*`,
  "u",
);

export function addresses({ linkify }: MarkdownIt): void {
  const [matchAtStart, match] = [linkify.matchAtStart.bind(linkify), linkify.match.bind(linkify)];
  linkify.matchAtStart = (text) => {
    const address = ADDRESS.exec(text.slice(0, LOOKED_AT))?.[0];
    return matchAtStart(address && address.length < LOOKED_AT ? address : text);
  };
  // For what has no "://", such as a mail address.
  linkify.match = (text) => match(text.replace(CJK, (character) => " ".repeat(character.length)));
}
