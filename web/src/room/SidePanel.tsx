import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { common } from "../texts/common";
import { IconButton } from "../ui/Button";
import { isComposing } from "../ui/keys";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Takes the focus, closes on Escape, and gives the focus back. */
export function SidePanel({ title, onClose, children }: Props) {
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const [panel, opener] = [element.current, document.activeElement];
    // A control that has had the focus may be gone, as after removing a member.
    const hasFocus = () => document.activeElement === document.body || panel?.contains(document.activeElement);
    const onKeyDown = (event: KeyboardEvent) =>
      isEscape(event) && (hasFocus() || document.activeElement === opener) && onClose();
    panel?.focus();
    addEventListener("keydown", onKeyDown);
    return () => {
      removeEventListener("keydown", onKeyDown);
      if (hasFocus() && opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <aside class="side-panel" aria-label={title} tabIndex={-1} ref={element}>
      <div class="row side-panel-head">
        <h2 class="grow">{title}</h2>
        <IconButton icon={X} label={common.close} onClick={onClose} />
      </div>
      {children}
    </aside>
  );
}

function isEscape(event: KeyboardEvent): boolean {
  return event.key === "Escape" && !isComposing(event) && !document.querySelector(":modal");
}
