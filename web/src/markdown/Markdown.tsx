import { useLayoutEffect, useRef } from "preact/hooks";
import { markAll } from "./marking";
import { rendered } from "./render";
import "./markdown.css";

export function Markdown({ text, mentions }: { text: string; mentions?: RegExp }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const root = element.current;
    if (!root) return;
    root.replaceChildren(rendered(text));
    if (mentions) markAll(root, mentions, "mention");
    enhance(root.querySelectorAll("pre > code[class]"), async () => (await import("./highlight")).highlight);
    enhance(root.querySelectorAll(".formula"), async () => (await import("./typeset")).typeset);
  }, [text, mentions?.source]);
  return <div class="markdown" ref={element} />;
}

/** Loads a library only for a text that needs it. Offline, the elements stay plain. */
function enhance(elements: NodeListOf<Element>, load: () => Promise<(element: Element) => void>): void {
  if (elements.length === 0) return;
  load().then(
    (each) => elements.forEach(each),
    () => {},
  );
}
