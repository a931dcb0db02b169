import { useState } from "preact/hooks";
import { localised } from "../../preferences/language";
import { Field, type Labelled } from "../../ui/Field";
import { Combobox, fitting, named, type Options } from "./Combobox";
import { Chips } from "./fields";

const t = localised(
  {
    choose: "Type a name, or choose",
    notListed: (text: string) => `“${text}” is not in the list. Choose one that is.`,
    unseen: (id: string) => `${id} (not seen yet)`,
    unknown: (id: string) => `${id} (unknown)`,
  },
  {
    choose: "输入名称，或从列表中选择",
    notListed: (text: string) => `列表中没有“${text}”，请从列表中选择。`,
    unseen: (id: string) => `${id}（尚未出现过）`,
    unknown: (id: string) => `${id}（未知）`,
  },
);

export interface Choices {
  options: Options;
  /** The id that a text stands for, if it has the form of one that no list can have yet, such as a Slack user's. */
  idIn?: (text: string) => string | undefined;
}

/** One of the options. `onChange` gets the empty id for an empty field. */
export function Picker(
  props: Labelled & Choices & { value: string; onChange: (id: string) => void; required?: boolean },
) {
  const { options, idIn, value, onChange, required, ...labels } = props;
  const [typed, setTyped] = useState<string>();
  const isUnsettled = !value && (!!typed?.trim() || required);

  function pick(id: string) {
    setTyped(undefined);
    onChange(id);
  }

  return (
    <Field {...labels} objection={isUnsettled ? objectionTo(typed) : undefined}>
      {(control) => (
        <Combobox
          control={control}
          label={labels.label}
          example={t.choose}
          offered={offers(props, typed ?? "")}
          text={typed ?? (value && nameOf(props, value))}
          onText={(text) => {
            setTyped(text);
            onChange(meant(props, text) ?? "");
          }}
          onPick={pick}
          onSettle={() => value && pick(value)}
        />
      )}
    </Field>
  );
}

/** Any number of the options. */
export function ManyPicker(props: Labelled & Choices & { ids: string[]; onChange: (ids: string[]) => void }) {
  const { options, idIn, ids, onChange, ...labels } = props;
  const [typed, setTyped] = useState("");

  function add(id?: string) {
    if (!id) return;
    setTyped("");
    onChange([...new Set([...ids, id])]);
  }

  return (
    <Field {...labels} objection={typed.trim() ? objectionTo(typed) : undefined}>
      {(control) => (
        <>
          <Chips
            ids={ids}
            nameOf={(id) => nameOf(props, id)}
            isDoubtful={(id) => !Object.hasOwn(options, id)}
            onChange={onChange}
          />
          <Combobox
            control={control}
            label={labels.label}
            example={t.choose}
            offered={offers(props, typed).filter(([id]) => !ids.includes(id))}
            text={typed}
            onText={setTyped}
            onPick={add}
            onSettle={() => add(meant(props, typed))}
          />
        </>
      )}
    </Field>
  );
}

const objectionTo = (typed = "") => (typed.trim() ? t.notListed(typed.trim()) : t.choose);

const meant = ({ options, idIn }: Choices, text: string) => named(options, text) ?? idIn?.(text.trim());

function nameOf({ options, idIn }: Choices, id: string): string {
  if (Object.hasOwn(options, id)) return String(options[id]);
  return idIn?.(id) ? t.unseen(id) : t.unknown(id);
}

function offers(choices: Choices, text: string): [string, string][] {
  const [listed, id] = [fitting(choices.options, text), meant(choices, text)];
  return !id || listed.some(([each]) => each === id) ? listed : [...listed, [id, nameOf(choices, id)]];
}
