import { RefreshCw, Server } from "lucide-preact";
import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { localised } from "../preferences/language";
import { Avatar } from "../ui/Avatar";
import { IconButton } from "../ui/Button";
import { Empty, Loaded } from "../ui/states";
import { shared } from "./builds/texts";
import { ago, count } from "./parts/figures";
import { type Detail, Details, Heading } from "./parts/layout";
import { titles, words } from "./parts/texts";

type Host = Schemas["Host"];

const TONES = { connected: "success", asleep: "accent", away: "warning", "not paired": "" };

const states = localised<Record<Host["state"], string>>(
  { connected: "Connected", asleep: "Asleep", away: "Away", "not paired": "Not paired" },
  { connected: "已连接", asleep: "休眠中", away: "离线", "not paired": "未配对" },
);

const t = localised(
  {
    hint: "Your own machines that run bots. Each dials out, and needs no open port.",
    empty: "No hosts",
    emptyHint: "To run a bot on a machine of your own, begin with:",
    pair: "To pair it, run:",
    start: "To connect it, run this on the machine:",
    lacks: (bots: string) => `Its host.yaml has no bot named ${bots}.`,
    steps: "Steps in hand",
    connected: "Last connected",
    wakes: "Wakes",
    onDemand: "When there is work",
    unbound: "Unbound from",
    buildsOn: "Builds on",
    programs: "Toolchains",
    pages: "Web pages",
    browser: "Checked in a browser",
    noBrowser: "Unverified: it has no browser",
    publishes: "Publishes",
    afterApproval: "After an approval",
    unnamed: "It offers to build, but is not named under builds.hosts in the configuration.",
    noBuilder:
      "It is named under builds.hosts, but does not offer to build. Check the builder section of its host.yaml.",
  },
  {
    hint: "运行机器人的自有机器。它们主动向外连接，无需开放端口。",
    empty: "没有主机",
    emptyHint: "要在自己的机器上运行机器人，请先执行：",
    pair: "要配对，请运行：",
    start: "要连接，请在该机器上运行：",
    lacks: (bots: string) => `它的 host.yaml 中没有名为 ${bots} 的机器人。`,
    steps: "待办步骤",
    connected: "上次连接",
    wakes: "唤醒",
    onDemand: "有任务时",
    unbound: "已解绑",
    buildsOn: "构建环境",
    programs: "工具链",
    pages: "网页",
    browser: "在浏览器中检查",
    noBrowser: "无法验证：没有浏览器",
    publishes: "发布",
    afterApproval: "经批准后",
    unnamed: "它可以构建，但配置的 builds.hosts 中没有它。",
    noBuilder: "builds.hosts 中有它，但它没有提供构建能力。请检查其 host.yaml 的 builder 部分。",
  },
);

export function Hosts() {
  const load = useLoad(() => ok(api.GET("/api/v1/hosts")));
  return (
    <>
      <Heading title={titles.hosts} hint={t.hint}>
        <IconButton icon={RefreshCw} label={words.refresh} onClick={load.reload} />
      </Heading>
      <Loaded load={load}>
        {({ hosts }) =>
          hosts.length ? (
            <ul class="console-cards">
              {hosts.map((host) => (
                <Card key={host.name} host={host} />
              ))}
            </ul>
          ) : (
            <Empty icon={Server} title={t.empty}>
              <Advice text={t.emptyHint} command="hosts add NAME" />
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Card({ host }: { host: Host }) {
  return (
    <li class="panel stack">
      <div class="row">
        <Avatar id={host.name} name={host.name} icon={Server} />
        <h3 class="grow">{host.name}</h3>
        <span class={`badge ${TONES[host.state]}`}>{states[host.state]}</span>
      </div>
      <Details
        of={[
          [titles.bots, [...host.bots, ...host.lacking].join(", ") || words.none],
          [t.steps, count(host.steps)],
          [t.connected, host.connected_at && ago(host.connected_at)],
          [t.wakes, host.wakes && t.onDemand],
          [titles.installations, host.installations.join(", ") || words.none],
          [t.unbound, host.unbound.join(", ")],
          ...(host.builds ? abilities(host.builds) : []),
        ]}
      />
      {host.state === "not paired" && <Advice text={t.pair} command={`hosts add ${host.name}`} />}
      {host.state === "away" && !host.wakes && <Advice text={t.start} command="host run" />}
      {host.state === "connected" && host.lacking.length > 0 && (
        <p class="console-note">{t.lacks(host.lacking.join(", "))}</p>
      )}
      {host.builds && !host.may_build && <p class="console-note">{t.unnamed}</p>}
      {host.state === "connected" && host.may_build && !host.builds && <p class="console-note">{t.noBuilder}</p>}
    </li>
  );
}

function abilities({ system, programs, sandbox, browser, publishes }: Schemas["Abilities"]): Detail[] {
  return [
    [t.buildsOn, system || words.unknown],
    [t.programs, programs.join(", ") || words.none],
    [shared.sandbox, sandbox ?? shared.noSandbox],
    [t.pages, browser ? t.browser : t.noBrowser],
    [t.publishes, publishes && t.afterApproval],
  ];
}

function Advice({ text, command }: { text: string; command: string }) {
  return (
    <p class="muted">
      {text} <code class="console-command">threadcrew {command}</code>
    </p>
  );
}
