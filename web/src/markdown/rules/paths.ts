/**
 * CommonMark drops a backslash before punctuation. Here a word keeps all of its backslashes if it is a Windows path, or
 * if one of them shows that its writer escapes nothing. A path whose backslashes are doubled is read as CommonMark does.
 */
import type { MarkdownIt } from "markdown-it";
import { STOPS } from "./cjk";
import { takeAsText } from "./matching";

const [LONGEST_PATH, LONGEST_ROOT] = [260, 40];
const ROOT = /(?:(?<![A-Za-z0-9])[A-Za-z]:|%\w+%|\$HOME|\$env:\w+|(?<![\p{L}\p{N}_.\\])(?:~|\.\.?))$/u;
const AFTER_A_ROOT = /^\\(?![[\]<>~&`])/;
const SHARE = /^\\\\(?:[\p{L}\p{N}_.?$-]+\\(?!\\)|[A-Za-z0-9][\w.-]{2,}(?![\w.\\-]))/u;
const UNESCAPED = /(?<!\\)\\[\p{L}\p{N}]|[\p{L}\p{N}_]\\\.\p{L}/u;
const BACKSLASHES_AND_NAMES = new RegExp(
  `^(?:${[
    String.raw`\\(?=\*\*(?![*\\]))`, // the last of a path in bold
    String.raw`\\\S?`,
    String.raw` (?=(?:[\p{L}\p{N}_()-]+ ){0,2}[\p{L}\p{N}_()-]+\\)`, // within a folder's name
    String.raw`:(?=\\)|(?<=\*)\*(?=\\)|\*(?=\.\w)`,
    String.raw`[^\s\\*\x60[\]<>~:"${STOPS}]`,
  ].join("|")})+`,
  "u",
);

export function paths(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "path", (state, silent) => {
    const { src, pos, posMax } = state;
    if (src[pos] !== "\\") return false;
    const rest = BACKSLASHES_AND_NAMES.exec(src.slice(pos, Math.min(posMax, pos + LONGEST_PATH)))?.[0] ?? "\\";
    return (
      keepsItsBackslashes(src.slice(Math.max(pos - LONGEST_ROOT, 0), pos), rest) && takeAsText(state, silent, rest)
    );
  });
}

function keepsItsBackslashes(before: string, rest: string): boolean {
  if (rest.startsWith("\\\\")) return !/[A-Za-z0-9\\]$/.test(before) && SHARE.test(rest);
  return (AFTER_A_ROOT.test(rest) && ROOT.test(before)) || UNESCAPED.test(before.slice(-1) + rest.split(" ", 1)[0]);
}
