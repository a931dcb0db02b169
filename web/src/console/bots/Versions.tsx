import { ChevronDown, ChevronUp, History } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { listed } from "../../texts/formats";
import { Button, IconButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { When } from "../parts/layout";
import { Differences } from "./Differences";
import type { Bot } from "./definition";
import { aspects, shared } from "./texts";

const t = localised(
  {
    hint: "The last 20 are kept. Restoring one saves it as a new version, and leaves the bot's access as it is now.",
    present: "Present",
    configuration: "The configuration",
    compare: (number: number) => `Compare version ${number}`,
    since: "What it changes, compared with",
    restore: (number: number) => `Restore version ${number}`,
  },
  {
    hint: "保留最近 20 个版本。恢复某个版本会将其另存为新版本，机器人的访问权限保持不变。",
    present: "当前",
    configuration: "配置",
    compare: (number: number) => `比较版本 ${number}`,
    since: "相对于此版本的改动",
    restore: (number: number) => `恢复版本 ${number}`,
  },
);

export function Versions({ bot, reload }: { bot: Bot; reload: () => void }) {
  const path = { bot: bot.name };
  const load = useLoad(() => ok(api.GET("/api/v1/bots/{bot}/versions", { params: { path } })), `${bot.version}`);
  const [opened, open] = useState<number>();

  async function restore(version: number) {
    const [params, body] = [{ path: { ...path, version } }, { id: bot.id, version: bot.version }];
    const next = await ok(api.POST("/api/v1/bots/{bot}/versions/{version}/restore", { params, body })).finally(reload);
    toast(shared.saved(next.version));
    open(next.version);
  }

  return (
    <>
      <p class="muted">{t.hint}</p>
      <Loaded load={load}>
        {({ versions }) => (
          <ul class="console-list">
            {versions.map(({ number, at, by, changed }) => (
              <li key={number}>
                <div class="console-row">
                  <div class="grow">
                    <p class="console-title">
                      <span class="console-name">{shared.version(number)}</span>
                      {number === bot.version && <span class="badge accent">{t.present}</span>}
                      <span class="muted">{listed(changed.map((aspect) => aspects[aspect]))}</span>
                    </p>
                    <p class="muted">
                      {by || t.configuration} · <When at={at} />
                    </p>
                  </div>
                  {versions.length > 1 && (
                    <IconButton
                      icon={number === opened ? ChevronUp : ChevronDown}
                      label={t.compare(number)}
                      pressed={number === opened}
                      onClick={() => open(number === opened ? undefined : number)}
                    />
                  )}
                </div>
                {number === opened && (
                  <div class="console-opened stack">
                    <Comparison bot={bot} version={number} among={versions.map((each) => each.number)} />
                    {number !== bot.version && (
                      <div class="actions">
                        <Button icon={History} onClick={() => restore(number)}>
                          {t.restore(number)}
                        </Button>
                      </div>
                    )}
                  </div>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </>
  );
}

/** An earlier version is first held against the present one, which shows what restoring it would do. */
function Comparison({ bot, version, among }: { bot: Bot; version: number; among: number[] }) {
  const others = among.filter((each) => each !== version);
  const [since = version, setSince] = useState(others[0]);
  return (
    <>
      <Field label={t.since}>
        {(ids) => (
          <select {...ids} class="console-narrow" value={since} onChange={(e) => setSince(+e.currentTarget.value)}>
            {others.map((each) => (
              <option key={each} value={each}>
                {shared.version(each)}
              </option>
            ))}
          </select>
        )}
      </Field>
      <Differences bot={bot.name} since={since} version={version} />
    </>
  );
}
