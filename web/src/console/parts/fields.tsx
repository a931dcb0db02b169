import { X } from "lucide-preact";
import { useId } from "preact/hooks";
import { localised } from "../../preferences/language";
import { Field, type Labelled, tooLong } from "../../ui/Field";
import "./fields.css";

const t = localised({ remove: (name: string) => `Remove ${name}` }, { remove: (name: string) => `移除 ${name}` });

interface Typing extends Labelled {
  value: string;
  onInput: (value: string) => void;
  /** Characters. */
  most?: number;
  required?: boolean;
}

export function Line({ value, onInput, most, required, example, ...labels }: Typing & { example?: string }) {
  return (
    <Field {...labels} fault={tooLong(value, most)}>
      {(control) => (
        <input
          {...control}
          required={required}
          placeholder={example}
          autocomplete="off"
          autocapitalize="off"
          value={value}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export function Lines({ value, onInput, most, required, rows, ...labels }: Typing & { rows: number }) {
  return (
    <Field {...labels} fault={tooLong(value, most)}>
      {(control) => (
        <textarea
          {...control}
          required={required}
          rows={rows}
          value={value}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

interface CheckProps extends Labelled {
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Check({ label, hint, checked, onChange }: CheckProps) {
  const [id, hintId] = [useId(), useId()];
  return (
    <div class="console-check">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint && hintId}
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={id}>{label}</label>
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

interface ChipsProps {
  ids: string[];
  nameOf?: (id: string) => string;
  isDoubtful?: (id: string) => boolean;
  onChange: (ids: string[]) => void;
}

/** What a list has, each with a button that takes it out. */
export function Chips({ ids, nameOf = (id) => id, isDoubtful, onChange }: ChipsProps) {
  if (ids.length === 0) return null;
  return (
    <div class="console-chips">
      {ids.map((id) => (
        <span key={id} class={`badge ${isDoubtful?.(id) ? "warning" : "accent"}`} title={id}>
          {nameOf(id)}
          <button
            type="button"
            aria-label={t.remove(nameOf(id))}
            onClick={() => onChange(ids.filter((each) => each !== id))}
          >
            <X size={14} />
          </button>
        </span>
      ))}
    </div>
  );
}

/** Words that there is no list of. Enter adds what was typed, and so does leaving the field. */
export function Names({
  names,
  onChange,
  ...labels
}: Labelled & { names: string[]; onChange: (names: string[]) => void }) {
  function add(input: HTMLInputElement) {
    const typed = input.value.split(/[\s,，]+/).filter(Boolean);
    input.value = "";
    if (typed.length) onChange([...new Set([...names, ...typed])]);
  }
  return (
    <Field {...labels}>
      {(control) => (
        <>
          <Chips ids={names} onChange={onChange} />
          <input {...control} autocomplete="off" autocapitalize="off" onChange={(event) => add(event.currentTarget)} />
        </>
      )}
    </Field>
  );
}
