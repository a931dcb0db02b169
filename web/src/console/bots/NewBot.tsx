import { useRef } from "preact/hooks";
import { api, ok } from "../../api/client";
import { localised } from "../../preferences/language";
import { go } from "../../route";
import { Button } from "../../ui/Button";
import { submitFields } from "../../ui/Field";
import { toast } from "../../ui/toasts";
import { Line } from "../parts/fields";
import { Back, Heading } from "../parts/layout";
import { BLANK, type Definition, useUnsaved } from "./definition";
import { Fields } from "./Fields";
import { shared } from "./texts";

type Unsaved = Definition & { name: string };

const UNNAMED = { ...BLANK, name: "" };

const t = localised(
  {
    hint: "It runs in Threadcrew itself, and threadcrew apply leaves it alone. You can also describe one to your concierge.",
    name: "Name",
    nameHint: "One word that says what it does, such as proofreader. People call it by this, and it cannot be changed.",
    create: "Create the bot",
    created: (name: string) => `@${name} is ready.`,
  },
  {
    hint: "它在 Threadcrew 自身中运行，threadcrew apply 不会改动它。你也可以向管家描述想要的机器人。",
    name: "名称",
    nameHint: "一个说明其用途的词，例如“校对”。大家用它来呼叫机器人，之后不能更改。",
    create: "创建机器人",
    created: (name: string) => `@${name} 已就绪。`,
  },
);

export function NewBot() {
  const fields = useRef<HTMLDivElement>(null);
  const [unsaved, setUnsaved] = useUnsaved<Unsaved>("");
  const { name, ...definition } = unsaved ?? UNNAMED;
  const change = (changes: Partial<Unsaved>) => setUnsaved((past) => ({ ...UNNAMED, ...past, ...changes }));

  async function create() {
    const bot = await ok(api.POST("/api/v1/bots", { body: { name, definition } }));
    setUnsaved(() => undefined);
    toast(t.created(bot.name));
    go("console", "bots", bot.name);
  }

  return (
    <div class="console-editor" ref={fields}>
      <Back to="bots">{shared.all}</Back>
      <Heading title={shared.newBot} hint={t.hint} />
      <div class="panel">
        <Line required name="name" label={t.name} hint={t.nameHint} value={name} onInput={(name) => change({ name })} />
      </div>
      <Fields value={definition} change={change} host={null} takesMaterials />
      <div class="console-saving actions">
        <Button kind="primary" onClick={() => fields.current && submitFields(fields.current, create)}>
          {t.create}
        </Button>
      </div>
    </div>
  );
}
