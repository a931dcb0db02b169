import { signal } from "@preact/signals";
import { CircleAlert, Info } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { explain } from "../texts/errors";
import { WithCode } from "./WithCode";
import "./toasts.css";

const SHOWN_MS = 6000;

const shown = signal<{ text: string; tone: "info" | "error" }[]>([]);

export function toast(text: string, tone: "info" | "error" = "info"): void {
  const added = { text, tone };
  shown.value = [...shown.value.filter((each) => each.text !== text), added];
  setTimeout(() => {
    shown.value = shown.value.filter((each) => each !== added);
  }, SHOWN_MS);
}

/** Says why an action failed, if it did. Returns whether it succeeded. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    toast(explain(error), "error");
    return false;
  }
}

export function Toasts() {
  const region = useRef<HTMLDivElement>(null);
  // Only a popover that was opened after a modal dialog is drawn above it.
  useLayoutEffect(() => {
    if (document.querySelector(":modal")) region.current?.togglePopover(false);
    region.current?.togglePopover(true);
  });
  return (
    <div class="toasts" role="status" popover="manual" ref={region}>
      {shown.value.map(({ text, tone }) => (
        <p key={text} class={`toast ${tone}`}>
          {tone === "error" ? <CircleAlert size={18} /> : <Info size={18} />}
          <span>
            <WithCode text={text} />
          </span>
        </p>
      ))}
    </div>
  );
}
