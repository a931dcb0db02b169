import { SearchX, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { ApiError, api, ok } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { go, href } from "../../route";
import { BotAvatar } from "../../ui/Avatar";
import { Button } from "../../ui/Button";
import { Empty, Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { Back } from "../parts/layout";
import { Deleting } from "./Deleting";
import type { Bot } from "./definition";
import { Editor } from "./Editor";
import { Memories } from "./Memories";
import { Provenance } from "./Provenance";
import { shared } from "./texts";
import { Versions } from "./Versions";

const VIEWS = [
  { name: "settings", View: Editor },
  { name: "memory", View: Memories },
  { name: "versions", View: Versions },
] as const;

const t = localised(
  {
    views: "About this bot",
    settings: "Settings",
    memory: "Memory",
    versions: "Versions",
    missing: "There is no such bot",
    deleted: (name: string) => `${name} is deleted.`,
  },
  {
    views: "关于此机器人",
    settings: "设置",
    memory: "记忆",
    versions: "版本",
    missing: "没有这个机器人",
    deleted: (name: string) => `${name} 已删除。`,
  },
);

export function BotPage({ name, view }: { name: string; view?: string }) {
  const load = useLoad(() => ok(api.GET("/api/v1/bots/{bot}", { params: { path: { bot: name } } })));
  const chosen = VIEWS.find((each) => each.name === view) ?? VIEWS[0];
  return (
    <>
      <Back to="bots">{shared.all}</Back>
      {load.error instanceof ApiError && load.error.status === 404 ? (
        <Empty icon={SearchX} title={t.missing} />
      ) : (
        <Loaded load={load}>
          {(bot) => (
            <>
              <Title bot={bot} reload={load.reload} />
              <nav class="console-tabs within" aria-label={t.views}>
                {VIEWS.map((each) => (
                  <a
                    key={each.name}
                    href={href("console", "bots", name, each.name)}
                    aria-current={each === chosen ? "page" : undefined}
                  >
                    {t[each.name]}
                  </a>
                ))}
              </nav>
              <chosen.View key={bot.id} bot={bot} reload={load.reload} />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

function Title({ bot, reload }: { bot: Bot; reload: () => void }) {
  const [isAsking, setAsking] = useState(false);

  async function remove() {
    const params = { path: { bot: bot.name }, query: { id: bot.id, version: bot.version } };
    await ok(api.DELETE("/api/v1/bots/{bot}", { params })).finally(reload);
    toast(t.deleted(bot.name));
    go("console", "bots");
  }

  return (
    <div class="console-heading">
      <BotAvatar name={bot.name} />
      <div class="grow">
        <div class="console-title">
          <h2>{bot.name}</h2>
          <span class="badge">{shared.version(bot.version)}</span>
          {!bot.definition.enabled && <span class="badge warning">{shared.disabled}</span>}
        </div>
        <Provenance of={bot.provenance} />
      </div>
      {["owner", "asked"].includes(bot.provenance.source) && (
        <Button kind="danger" icon={Trash2} onClick={() => setAsking(true)}>
          {shared.delete}
        </Button>
      )}
      {isAsking && <Deleting bot={bot.name} onConfirm={remove} onClose={() => setAsking(false)} />}
    </div>
  );
}
