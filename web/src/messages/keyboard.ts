/** The list of messages is one stop for Tab. The arrow keys go from message to message, and Tab then to its controls. */
import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

const ROW = ".message";
const CONTROLS = ":is(a, button, select, textarea, pre, table, .formula.display):not(dialog *)";

export function useOneTabStop(list: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    // Rendered Markdown has controls too, so they are found in the page, just before the browser looks for the next.
    function onKeyDown({ key }: KeyboardEvent) {
      if (key !== "Tab") return;
      const row = document.activeElement?.closest(ROW);
      for (const control of list.current?.querySelectorAll<HTMLElement>(CONTROLS) ?? [])
        control.tabIndex = row?.contains(control) ? 0 : -1;
    }
    addEventListener("keydown", onKeyDown, true);
    return () => removeEventListener("keydown", onKeyDown, true);
  }, []);
}

export function moveFocus(event: KeyboardEvent): void {
  const [view, step] = [event.currentTarget as HTMLElement, { ArrowUp: -1, ArrowDown: 1 }[event.key]];
  const rows = [...view.querySelectorAll<HTMLElement>(ROW)];
  const at = rows.indexOf(event.target as HTMLElement);
  if (!step || (at < 0 && event.target !== view)) return;
  event.preventDefault();
  const lastInView = () => rows.findLast((row) => row.offsetTop < view.scrollTop + view.clientHeight);
  (at < 0 ? lastInView() : rows[at + step])?.focus();
}
