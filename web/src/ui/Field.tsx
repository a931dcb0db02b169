import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import { ApiError } from "../api/client";
import { locale } from "../preferences/language";
import { explain, lengths, rules } from "../texts/errors";
import "./field.css";

/** Why the last submission failed, and the id of the `Fault` that says so. */
const placed = signal<{ id: string; text: string } | undefined>(undefined);

export interface Labelled {
  label: string;
  hint?: string;
  /** As the API calls the field, such as `definition.card`. The server's errors about it are then shown here. */
  name?: string;
}

export interface ControlProps {
  id: string;
  name?: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps extends Labelled {
  /** What is wrong with the value. It is shown at once, and keeps the form from being sent. */
  fault?: string;
  /** The same, but shown only on sending, since the value may still be half typed. */
  objection?: string;
  /** Only a screen reader gets the label. */
  bare?: boolean;
  children: (control: ControlProps) => ComponentChildren;
}

export function Field({ label, hint, name, fault, objection, bare, children }: FieldProps) {
  const [id, hintId, faultId] = [useId(), useId(), useId()];
  const isPlaced = placed.value?.id === faultId;
  useLayoutEffect(() => controlOf(id)?.setCustomValidity(fault ?? objection ?? ""));

  function withdraw() {
    if (isPlaced) placed.value = undefined;
  }

  return (
    <div class="field labelled grow" onInput={withdraw}>
      <label for={id} class={bare ? "visually-hidden" : undefined}>
        {label}
      </label>
      {children({ id, name, "aria-describedby": `${faultId} ${hintId}`, "aria-invalid": isPlaced || !!fault })}
      <Fault id={faultId} name={name} control={id} text={fault} />
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

/** A place for errors about `name`. Alone, it serves a part of a form that has no single control, such as a list. */
export function Fault(props: { name?: string; id?: string; control?: string; text?: string }) {
  const [ownId, element] = [useId(), useRef<HTMLParagraphElement>(null)];
  const { name, id = ownId, control, text } = props;
  const mine = placed.value?.id === id ? placed.value : undefined;
  useEffect(() => {
    if (!mine) return;
    (controlOf(control) ?? element.current)?.focus();
    element.current?.scrollIntoView({ block: "center" });
    return () => {
      if (placed.value === mine) placed.value = undefined;
    };
  }, [mine]);
  return (
    <p id={id} class="fault" ref={element} tabIndex={-1} aria-live="polite" data-name={name} data-control={control}>
      {text ?? mine?.text}
    </p>
  );
}

/** Counts as the server does. No field has a `maxlength`, which would cut a pasted text short without a word. */
export function tooLong(text: string, most = Number.POSITIVE_INFINITY): string | undefined {
  const length = text.length > most ? [...text].length : 0;
  if (length > most) return lengths.tooLong(length.toLocaleString(locale.value), most.toLocaleString(locale.value));
}

/** Runs `action` if the fields in `form` are valid. An error is shown at its field, and thrown if it has none. */
export async function submitFields(form: Element, action: () => unknown): Promise<void> {
  const places = () => [...form.querySelectorAll<HTMLElement>(".fault")];
  placed.value = undefined;
  for (const { id, dataset } of places()) {
    const text = objectionOf(controlOf(dataset.control));
    if (text) {
      placed.value = { id, text };
      return;
    }
  }
  try {
    await action();
  } catch (error) {
    const place = error instanceof ApiError && placeOf(error, places());
    if (!place) throw error;
    placed.value = { id: place.id, text: explain(error) };
  }
}

const controlOf = (id = "") => document.getElementById(id) as HTMLInputElement | null;

/** The browser's own words would be in the browser's language, and not in the page's. */
function objectionOf(control: HTMLInputElement | null): string | undefined {
  if (!control) return;
  if (control.validity.customError) return control.validationMessage;
  if (control.required && !control.value.trim()) return rules.required("");
  if (!control.validity.valid) return control.title || rules.malformed("");
}

/** The place whose name has the most of the field's path. A form of one field takes any invalid input for its own. */
function placeOf({ status, fault }: ApiError, places: HTMLElement[]): HTMLElement | undefined {
  const depth = ({ dataset: { name } }: HTMLElement) => (`${fault.field}.`.startsWith(`${name}.`) && name?.length) || 0;
  const [nearest] = places.filter(depth).sort((one, other) => depth(other) - depth(one));
  return nearest ?? (status === 422 && places.length === 1 ? places[0] : undefined);
}
