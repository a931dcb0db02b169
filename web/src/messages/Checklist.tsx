import { Circle, CircleCheck, CircleX, LoaderCircle } from "lucide-preact";
import { Markdown } from "../markdown/Markdown";
import { localised } from "../preferences/language";
import "./checklist.css";

const MARKS = {
  "○": { name: "pending", Icon: Circle },
  "▸": { name: "current", Icon: LoaderCircle },
  "✓": { name: "done", Icon: CircleCheck },
  "✗": { name: "failed", Icon: CircleX },
} as const;

const labels = localised(
  { pending: "To do", current: "Under way", done: "Done", failed: "Failed" },
  { pending: "待办", current: "进行中", done: "已完成", failed: "失败" },
);

/** An item as the core's `delivery/filter.py` writes it. An indented one is a part of the step above it. */
const ITEM = /^( *)- ([○▸✓✗]) (.*)$/gm;

/** A task's steps and tool calls, with an icon in place of each mark. */
export function Checklist({ text }: { text: string }) {
  const items = [...text.matchAll(ITEM)];
  return (
    <>
      <Markdown text={text.slice(0, items[0]?.index)} />
      {items.length > 0 && (
        <ul class="checklist">
          {items.map(([, indent, symbol, words = ""], at) => {
            const { name, Icon } = MARKS[symbol as keyof typeof MARKS];
            return (
              <li key={at} class={indent ? `${name} nested` : name}>
                <span role="img" aria-label={labels[name]}>
                  <Icon size={16} class={name === "current" ? "spinning" : undefined} />
                </span>
                <Markdown text={words} />
              </li>
            );
          })}
        </ul>
      )}
    </>
  );
}
