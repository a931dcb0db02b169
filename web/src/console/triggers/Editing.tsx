import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { common } from "../../texts/common";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Line, Lines, Names as Words } from "../parts/fields";
import { anyExternal } from "../parts/ids";
import type { Names } from "../parts/names";
import { Picker } from "../parts/pickers";
import { spoken } from "../tasks/states";
import { Definition } from "./Definition";
import { sources, t } from "./texts";

type Trigger = Schemas["Trigger"];
type Kind = keyof typeof sources;
type Typed = "name" | "room" | "request" | "when" | "key" | "secret" | "header" | "id_header" | "pattern" | "emoji";
type Values = Record<Typed, string> & { kind: Kind; apps: string[] };

const LONGEST = 4000;
const roomIn = (text: string) => text.match(`^${anyExternal()}[\\w@-]*(?::[\\w@.-]+){1,2}$`)?.[0];

interface Props {
  /** Left out for a new one. */
  trigger?: Trigger;
  names: Names;
  onSaved: (saved: Schemas["SavedTrigger"]) => void;
  onClose: () => void;
}

/** The form, and then what the server would store, to be confirmed. */
export function Editing({ trigger, names, onSaved, onClose }: Props) {
  const [changes, setChanges] = useState<Partial<Values>>({});
  const [reviewed, setReviewed] = useState<Trigger>();
  const values = { ...valuesOf(trigger), ...changes };

  /** It sends only the texts that were touched: the request as it is shown may have had a secret taken out. */
  function send(dry_run: boolean) {
    const { room, request, when, key } = changes;
    const [body, query] = [
      { room, request, when, key, ...sourceOf(values) },
      { dry_run, language: spoken() },
    ] as const;
    const { name } = values;
    if (trigger)
      return ok(api.PATCH("/api/v1/triggers/{trigger}", { params: { path: { trigger: name }, query }, body }));
    return ok(api.POST("/api/v1/triggers", { params: { query }, body: { ...body, name, room: values.room } }));
  }

  return (
    <Dialog title={reviewed?.name ?? (trigger ? t.edit : t.new)} onClose={onClose}>
      <Form onSubmit={async () => (reviewed ? onSaved(await send(false)) : setReviewed((await send(true)).trigger))}>
        {reviewed ? (
          <Definition trigger={reviewed} names={names} />
        ) : (
          <Fields
            values={values}
            change={(more) => setChanges((past) => ({ ...past, ...more }))}
            isNew={!trigger}
            names={names}
          />
        )}
        <div class="actions">
          <Button onClick={reviewed ? () => setReviewed(undefined) : onClose}>
            {reviewed ? t.back : common.cancel}
          </Button>
          <Button type="submit" kind="primary">
            {reviewed ? t.confirm : t.review}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

interface FieldsProps {
  values: Values;
  change: (changes: Partial<Values>) => void;
  isNew: boolean;
  names: Names;
}

function Fields({ values, change, isNew, names }: FieldsProps) {
  const { kind, room, apps } = values;
  const field = (key: Typed, name: string = key) => ({
    name,
    value: values[key],
    onInput: (value: string) => change({ [key]: value }),
  });
  return (
    <>
      {isNew && <Line required label={t.name} hint={t.nameHint} example="ci" {...field("name")} />}
      <Field label={t.source} name="messages">
        {(control) => (
          <select {...control} value={kind} onChange={(event) => change({ kind: event.currentTarget.value as Kind })}>
            {Object.entries(sources).map(([each, words]) => (
              <option key={each} value={each}>
                {words}
              </option>
            ))}
          </select>
        )}
      </Field>
      {kind === "hmac" && (
        <Line required label={t.header} example="X-Signature" {...field("header", "webhook.header")} />
      )}
      {(kind === "hmac" || kind === "bearer") && (
        <Line label={t.idHeader} hint={t.idHeaderHint} {...field("id_header", "webhook.id_header")} />
      )}
      {(kind === "hmac" || kind === "standard") && (
        <Line label={t.sendersSecret} hint={t.sendersSecretHint} {...field("secret")} />
      )}
      {kind === "apps" && (
        <Words
          label={t.apps}
          hint={t.appsHint}
          name="messages.apps"
          names={apps}
          onChange={(apps) => change({ apps })}
        />
      )}
      {(kind === "apps" || kind === "pattern") && (
        <Line
          required={kind === "pattern"}
          label={t.pattern}
          hint={t.patternHint}
          {...field("pattern", "messages.pattern")}
        />
      )}
      {kind === "emoji" && <Line required label={t.emoji} hint={t.emojiHint} {...field("emoji", "messages.emoji")} />}
      <Picker
        required
        label={t.room}
        hint={t.roomHint}
        name="room"
        options={names.rooms}
        idIn={roomIn}
        value={room}
        onChange={(room) => change({ room })}
      />
      <Lines label={t.request} hint={t.requestHint} rows={3} most={LONGEST} {...field("request")} />
      <Line label={t.when} hint={t.whenHint} example="status == 'failed'" {...field("when")} />
      <Line label={t.key} hint={t.keyHint} example="alert.name" {...field("key")} />
    </>
  );
}

function valuesOf(trigger?: Trigger): Values {
  const { name = "", room = "", request = "", when = "", key = "", webhook, messages } = trigger ?? {};
  const { header = "", id_header = "" } = webhook ?? {};
  const { apps = [], pattern = "", emoji = "" } = messages ?? {};
  const ofPosts = emoji ? "emoji" : apps.length > 0 ? "apps" : "pattern";
  const kind = messages ? ofPosts : (webhook?.signature ?? "github");
  return { name, room, request, when, key, secret: "", header, id_header, apps, pattern, emoji, kind };
}

/** Leaves out what was typed for another kind of source. */
function sourceOf({ kind, header, id_header, secret, apps, pattern, emoji }: Values): Schemas["TriggerChanges"] {
  const sendersSecret = secret.trim() || undefined;
  switch (kind) {
    case "github":
      return { webhook: { signature: kind } };
    case "standard":
      return { webhook: { signature: kind }, secret: sendersSecret };
    case "hmac":
      return { webhook: { signature: kind, header, id_header }, secret: sendersSecret };
    case "bearer":
      return { webhook: { signature: kind, id_header } };
    case "apps":
      return { messages: { apps, pattern } };
    case "pattern":
      return { messages: { pattern } };
    case "emoji":
      return { messages: { emoji } };
  }
}
