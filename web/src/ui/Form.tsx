import type { ComponentChildren, InputHTMLAttributes, Ref } from "preact";
import { useRef, useState } from "preact/hooks";
import { Field, type Labelled, submitFields, tooLong } from "./Field";
import { attempt } from "./toasts";

interface Props {
  /** Gets the named fields. A failure is shown at its field, or else as a toast. */
  onSubmit: (fields: FormData) => unknown;
  class?: string;
  children: ComponentChildren;
}

export function Form({ onSubmit, children, class: className = "stack" }: Props) {
  const isBusy = useRef(false);
  async function submit(event: SubmitEvent) {
    const form = event.target as HTMLFormElement;
    event.preventDefault();
    if (isBusy.current) return;
    isBusy.current = true;
    await attempt(() => submitFields(form, () => onSubmit(new FormData(form))));
    isBusy.current = false;
  }
  return (
    <form class={className} noValidate onSubmit={submit}>
      {children}
    </form>
  );
}

interface TextProps
  extends Labelled,
    Pick<InputHTMLAttributes, "placeholder" | "pattern" | "title" | "autocapitalize"> {
  name: string;
  initial?: string;
  /** Characters. Without it, the server says when the text is too long. */
  most?: number;
  optional?: boolean;
  /** A search field shows its label as its placeholder. */
  search?: boolean;
  inputRef?: Ref<HTMLInputElement>;
}

/** `title` is what is said of a text that does not fit `pattern`. */
export function TextField({ label, hint, name, initial = "", most, optional, search, inputRef, ...rest }: TextProps) {
  const [typed, setTyped] = useState<string>();
  return (
    <Field label={label} hint={hint} name={name} bare={search} fault={tooLong(typed ?? initial, most)}>
      {(control) => (
        <input
          {...control}
          {...(search ? { type: "search", placeholder: label } : { type: "text" })}
          {...rest}
          ref={inputRef}
          required={!optional}
          autocomplete="off"
          value={typed ?? initial}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}
