import { Plus } from "lucide-preact";
import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { BotAvatar } from "../../ui/Avatar";
import { Loaded } from "../../ui/states";
import { Details, Heading } from "../parts/layout";
import { type Names, useNames } from "../parts/names";
import { titles, words } from "../parts/texts";
import { BotPage } from "./BotPage";
import { NewBot } from "./NewBot";
import { summary } from "./Outside";
import { Provenance } from "./Provenance";
import { aspects, roles, shared } from "./texts";
import "./bots.css";

/** No bot can have this name. */
const NEW = "+";

const t = localised(
  {
    hint: "The planner chooses bots by their cards. Open one to change it, or to read its memory and versions.",
    noCard: "It has no card, so the planner does not know what it is good at.",
    everyRoom: "All",
  },
  {
    hint: "规划器根据名片挑选机器人。打开一个机器人即可修改，或查看它的记忆和版本。",
    noCard: "它没有名片，规划器不知道它擅长什么。",
    everyRoom: "全部",
  },
);

const builtInCards = localised<Record<string, string>>(
  {
    concierge: "Receives whatever names no bot. It answers or asks for a plan, and writes the final report.",
    planner: "Turns a request into a plan, which runs only once a person has confirmed it.",
    designer: "Turns a description into a new bot, or a change to one, which a person then confirms.",
    builder: "Drafts a contract from a report, and has a host build and check it once a person has confirmed it.",
  },
  {
    concierge: "接收未指名机器人的请求，直接回答或请求制定计划，并撰写最终报告。",
    planner: "把请求变成计划，经人确认后才会执行。",
    designer: "把描述变成新的机器人或对机器人的修改，再由人确认。",
    builder: "根据报告起草实施约定，经人确认后交由主机构建并检查。",
  },
);

export function Bots({ subject, view }: { subject?: string; view?: string }) {
  if (!subject) return <List />;
  return subject === NEW ? <NewBot /> : <BotPage name={subject} view={view} />;
}

function List() {
  const load = useLoad(() => ok(api.GET("/api/v1/bots")));
  const names = useNames(load.data?.bots.flatMap(({ people, approvers }) => [...(people ?? []), ...approvers]));
  return (
    <>
      <Heading title={titles.bots} hint={t.hint}>
        <a class="button primary" href={href("console", "bots", NEW)}>
          <Plus size={16} />
          {shared.newBot}
        </a>
      </Heading>
      <Loaded load={load}>
        {({ bots }) => (
          <ul class="console-cards">
            {[...bots.filter((bot) => !bot.built_in), ...bots.filter((bot) => bot.built_in)].map((bot) => (
              <Card key={bot.name} bot={bot} names={names} />
            ))}
          </ul>
        )}
      </Loaded>
    </>
  );
}

function Card({ bot, names }: { bot: Schemas["Bot"]; names: Names }) {
  const card = bot.built_in ? builtInCards[bot.name] : bot.card;
  const hasPage = !bot.built_in || bot.name === "concierge";
  const allowed = (bot.people || bot.roles) && [
    ...(bot.people ?? []).map(names.person),
    ...named(bot.roles ?? [], roles),
  ];
  return (
    <li class="panel stack">
      <div class="row">
        <BotAvatar name={bot.name} />
        <div class="grow">
          <h3>{hasPage ? <a href={href("console", "bots", bot.name)}>{bot.name}</a> : bot.name}</h3>
          <Provenance of={bot.provenance} />
        </div>
        {!bot.enabled && <span class="badge warning">{shared.disabled}</span>}
      </div>
      <p class={card ? "console-card" : "console-card muted"}>{card || t.noCard}</p>
      <Details
        of={[
          bot.host ? [shared.host, <HostLink key="host" name={bot.host} />] : [aspects.model, bot.model ?? shared.demo],
          [titles.hosts, bot.builds_on.length > 0 && <HostLink key="hosts" name={bot.builds_on.join(", ")} />],
          [aspects.tools, bot.tools.join(", ")],
          [aspects.rooms, bot.rooms ? named(bot.rooms, names.roomsById).join(", ") || words.none : t.everyRoom],
          [shared.who, allowed ? allowed.join(", ") || words.none : shared.anyone],
          [aspects.approvers, bot.approvers.map(names.person).join(", ")],
          [aspects.outside, summary(bot.outside)],
        ]}
      />
    </li>
  );
}

const named = (ids: string[], names: Record<string, string>) => ids.map((id) => names[id] ?? id);

function HostLink({ name }: { name: string }) {
  return <a href={href("console", "hosts")}>{name}</a>;
}
