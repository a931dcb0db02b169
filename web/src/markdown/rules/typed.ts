/** What someone has typed stays readable: a block that Markdown would show as nothing, or in part, is left as it is. */
import type { MarkdownIt, Token } from "markdown-it";

const LANGUAGE = /^[\w+#.-]*$/;

export function typed(parser: MarkdownIt): void {
  parser.disable("reference"); // "[docs]: https://example.com" is a line of text
  parser.core.ruler.push("typed", (state) => {
    const [lines, blocks] = [state.src.split("\n"), blocksOf(state.tokens)];
    state.tokens = blocks.flatMap((block) => {
      const [first] = block;
      if (!first?.map || block.some(hasContent) || (first.type === "hr" && blocks.length > 1)) return block;
      const source = new state.Token("as_typed", "p", 0);
      source.content = lines
        .slice(...first.map)
        .join("\n")
        .trim();
      return source;
    });
    // Many begin their code on the fence's own line.
    for (const fence of state.tokens.filter(({ type, info }) => type === "fence" && !LANGUAGE.test(info.trim())))
      Object.assign(fence, { content: `${fence.info.trim()}\n${fence.content}`, info: "" });
  });
  parser.renderer.rules.as_typed = (tokens, at) =>
    `<p>${parser.utils.escapeHtml(tokens[at]?.content ?? "").replaceAll("\n", "<br>\n")}</p>\n`;
}

/** The tokens of each block at the top level. */
function blocksOf(tokens: Token[]): Token[][] {
  const blocks: Token[][] = [];
  for (const token of tokens) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)?.push(token);
  }
  return blocks;
}

function hasContent({ type, content, children }: Token): boolean {
  return type === "inline" ? !!children?.some(hasContent) : type === "image" || content.trim() !== "";
}
