import { useLayoutEffect, useRef } from "preact/hooks";
import { common } from "../texts/common";
import { copy } from "../ui/Secret";
import { attempt } from "../ui/toasts";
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
    for (const block of root.querySelectorAll("pre")) addCopyButton(block);
    enhance(root.querySelectorAll("pre > code[class]"), async () => (await import("./highlight")).highlight);
    enhance(root.querySelectorAll(".formula"), async () => (await import("./typeset")).typeset);
  }, [text, mentions?.source, common.copy]);
  return <div class="markdown" ref={element} />;
}

/** Its label is drawn by the style sheet, so that it is no part of the text that a reader selects. */
function addCopyButton(block: HTMLElement): void {
  const [frame, button] = [document.createElement("div"), document.createElement("button")];
  const onclick = () => attempt(() => copy(block.textContent.replace(/\n$/, "")));
  Object.assign(button, { type: "button", className: "button small", onclick });
  button.setAttribute("aria-label", common.copy);
  frame.className = "code-block";
  block.replaceWith(frame);
  frame.append(block, button);
}

/** Loads a library only for a text that needs it. Offline, the elements stay plain. */
function enhance(elements: NodeListOf<Element>, load: () => Promise<(element: Element) => void>): void {
  if (elements.length === 0) return;
  load().then(
    (each) => elements.forEach(each),
    () => {},
  );
}
