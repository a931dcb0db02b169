import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, api, ok } from "../../api/client";
import { localised } from "../../preferences/language";
import { common } from "../../texts/common";
import { Button } from "../../ui/Button";
import { submitFields } from "../../ui/Field";
import { toast } from "../../ui/toasts";
import { Differences } from "./Differences";
import { BLANK, type Bot, type Definition, useUnsaved } from "./definition";
import { Fields } from "./Fields";
import { shared } from "./texts";

/** Only the fields that were touched, so that someone else's change to another field survives it. */
interface Unsaved {
  since: number;
  changes: Partial<Definition>;
}

const t = localised(
  {
    configured:
      "A version that you save here holds until this bot's own entry in the configuration next changes. " +
      "threadcrew apply then replaces it.",
    lent:
      "It can use only what its creator may. If you give it a model, tool, skill or document, or open it to more " +
      "people or approvers, you grant it all that it has, whatever its creator may use from then on.",
    granted: "An owner has granted what this bot uses, so that no longer depends on its creator's rights.",
    unsaved: "Unsaved changes",
    discard: "Discard",
    overtaken: "This bot was changed while you were editing",
    overtakenHint:
      "Nothing that you typed is lost. The fields that you changed show your text, and the others the new version.",
    saveOver: (number: number) => `Save over version ${number}`,
  },
  {
    configured: "在此保存的版本会一直生效，直到配置中此机器人自己的条目再次变动，届时 threadcrew apply 会将其替换。",
    lent: "它只能使用其创建者可以使用的东西。如果你为它添加模型、工具、技能或文档，或放宽使用者、审批人，它拥有的一切都将视为由你授予，不再取决于创建者。",
    granted: "它拥有的一切由所有者授予，不再取决于其创建者。",
    unsaved: "有未保存的修改",
    discard: "放弃",
    overtaken: "在你编辑期间，此机器人已被修改",
    overtakenHint: "你输入的内容没有丢失。你改过的字段显示你的内容，其余字段显示新版本的内容。",
    saveOver: (number: number) => `保存并覆盖版本 ${number}`,
  },
);

export function Editor({ bot: loaded, reload }: { bot: Bot; reload: () => void }) {
  const [saved, setSaved] = useState(loaded);
  const bot = saved.version > loaded.version ? saved : loaded;
  const fields = useRef<HTMLDivElement>(null);
  const [unsaved, setUnsaved] = useUnsaved<Unsaved>(bot.id);
  const value = { ...BLANK, ...bot.definition, ...unsaved?.changes };
  const isOvertaken = unsaved && unsaved.since < bot.version;

  function change(changes: Partial<Definition>) {
    setUnsaved((past) => ({ since: past?.since ?? bot.version, changes: { ...past?.changes, ...changes } }));
  }

  async function save() {
    const [params, body] = [{ path: { bot: bot.name } }, { id: bot.id, version: bot.version, definition: value }];
    const next = await ok(api.PUT("/api/v1/bots/{bot}", { params, body })).catch((error) => {
      if (error instanceof ApiError && error.code === "stale_version") reload();
      throw error;
    });
    setSaved(next);
    setUnsaved((past) => (past && past !== unsaved ? { ...past, since: next.version } : undefined));
    toast(shared.saved(next.version));
    reload();
  }

  return (
    <div class="console-editor" ref={fields}>
      {isOvertaken && <Overtaken key={bot.version} bot={bot} since={unsaved.since} />}
      {["configuration", "built_in"].includes(bot.provenance.source) && <p class="muted">{t.configured}</p>}
      {bot.provenance.source === "asked" && <p class="muted">{bot.lent ? t.lent : t.granted}</p>}
      <Fields
        value={value}
        change={change}
        host={bot.host}
        isBuiltIn={bot.provenance.source === "built_in"}
        takesMaterials={!bot.host || bot.provenance.source !== "configuration"}
      />
      <div class="console-saving actions">
        <p class="grow muted">{unsaved && t.unsaved}</p>
        {unsaved && <Button onClick={() => setUnsaved(() => undefined)}>{t.discard}</Button>}
        <Button kind="primary" onClick={() => fields.current && submitFields(fields.current, save)}>
          {isOvertaken ? t.saveOver(bot.version) : common.save}
        </Button>
      </div>
    </div>
  );
}

function Overtaken({ bot, since }: { bot: Bot; since: number }) {
  const note = useRef<HTMLDivElement>(null);
  useEffect(() => note.current?.focus(), []);
  return (
    <div class="console-note stack" role="alert" tabIndex={-1} ref={note}>
      <div>
        <strong>{t.overtaken}</strong>
        <p>{t.overtakenHint}</p>
      </div>
      <Differences bot={bot.name} since={since} version={bot.version} />
    </div>
  );
}
