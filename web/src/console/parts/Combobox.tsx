import { useEffect, useId, useRef, useState } from "preact/hooks";
import type { ControlProps } from "../../ui/Field";
import { isComposing } from "../../ui/keys";
import "./fields.css";

const MOST_SHOWN = 50;

/** What people know each thing by, under its id. */
export type Options = Record<string, string>;

interface Props {
  control: ControlProps;
  label: string;
  example?: string;
  /** Those that fit the text. */
  offered: [id: string, name: string][];
  text: string;
  onText: (text: string) => void;
  onPick: (id: string) => void;
  /** On Enter with no option marked, and on leaving the field. */
  onSettle?: (event: Event) => void;
}

/** A text field with a list under it, which opens on a click, on typing and with the arrow keys. */
export function Combobox({ control, label, example, offered, text, onText, onPick, onSettle }: Props) {
  const [list, marked] = [useId(), useRef<HTMLDivElement>(null)];
  const [isOpen, setOpen] = useState(false);
  const [at, mark] = useState(-1);
  const shown = isOpen ? offered.slice(0, MOST_SHOWN) : [];
  useEffect(() => void marked.current?.scrollIntoView({ block: "nearest" }), [at]);

  function show(open: boolean) {
    setOpen(open);
    mark(-1);
  }

  function pick(id: string) {
    show(false);
    onPick(id);
  }

  function settle(event: Event) {
    show(false);
    onSettle?.(event);
  }

  function onKeyDown(event: KeyboardEvent) {
    const [step, chosen] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], shown[at]];
    if (isComposing(event)) return;
    if (event.key === "Enter" && !chosen) return settle(event);
    if (event.key === "Enter" && chosen) pick(chosen[0]);
    else if (event.key === "Escape" && shown.length) show(false);
    else if (step) {
      setOpen(true);
      mark(Math.max(Math.min(at + step, offered.length - 1, MOST_SHOWN - 1), 0));
    } else return;
    event.preventDefault();
  }

  return (
    <div class="console-combobox">
      <input
        {...control}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={shown.length > 0}
        aria-controls={shown.length ? list : undefined}
        aria-activedescendant={shown[at] && `${list}-${at}`}
        autocomplete="off"
        autocapitalize="off"
        placeholder={example}
        value={text}
        onInput={(event) => {
          show(true);
          onText(event.currentTarget.value);
        }}
        onClick={() => show(!isOpen)}
        onBlur={settle}
        onKeyDown={onKeyDown}
      />
      {shown.length > 0 && (
        <div id={list} role="listbox" aria-label={label} tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {shown.map(([id, name], index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the field keeps the focus, and takes the keys
            <div
              key={id}
              id={`${list}-${index}`}
              ref={index === at ? marked : null}
              role="option"
              tabIndex={-1}
              aria-selected={index === at}
              onClick={() => pick(id)}
            >
              {name}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

const folded = (text: string) => text.trim().toLowerCase();

export function fitting(options: Options, text: string): [id: string, name: string][] {
  const found = Object.entries(options).filter(
    ([id, name]) => folded(name).includes(folded(text)) || id === text.trim(),
  );
  return found.sort(([, one], [, other]) => one.localeCompare(other));
}

/** The id of the one option that has exactly this name or id. */
export function named(options: Options, text: string): string | undefined {
  const found = Object.entries(options).filter(([id, name]) => folded(name) === folded(text) || id === text.trim());
  return found.length === 1 ? found[0]?.[0] : undefined;
}
