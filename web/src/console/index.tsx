import {
  Bot,
  CalendarClock,
  ChartColumn,
  Lightbulb,
  ListChecks,
  Network,
  Package,
  Plug,
  ScrollText,
  Server,
  ShieldAlert,
  Users,
  Workflow,
  Wrench,
} from "lucide-preact";
import { me } from "../api/client";
import { useLoad } from "../api/useLoad";
import { localised } from "../preferences/language";
import { go, href } from "../route";
import { TopBar } from "../ui/Page";
import { isNarrow } from "../ui/screen";
import { Empty } from "../ui/states";
import { Alarms } from "./Alarms";
import { Audit } from "./Audit";
import { Bots } from "./bots/Bots";
import { Builds } from "./builds/Builds";
import { Crews } from "./Crews";
import { Facts } from "./Facts";
import { Hosts } from "./Hosts";
import { Installations } from "./Installations";
import { Peers } from "./Peers";
import { loadPlatforms } from "./parts/ids";
import { titles } from "./parts/texts";
import { People } from "./people/People";
import { Servers } from "./Servers";
import { Tasks } from "./tasks/Tasks";
import { SchedulesAndTriggers } from "./triggers/Triggers";
import { Usage } from "./usage/Usage";
import "./console.css";

const PAGES = [
  { name: "tasks", icon: ListChecks, Page: Tasks },
  { name: "builds", icon: Package, Page: Builds },
  { name: "bots", icon: Bot, Page: Bots },
  { name: "crews", icon: Workflow, Page: Crews },
  { name: "schedules", icon: CalendarClock, Page: SchedulesAndTriggers },
  { name: "servers", icon: Wrench, Page: Servers },
  { name: "hosts", icon: Server, Page: Hosts },
  { name: "peers", icon: Network, Page: Peers },
  { name: "installations", icon: Plug, Page: Installations },
  { name: "people", icon: Users, Page: People },
  { name: "facts", icon: Lightbulb, Page: Facts },
  { name: "audit", icon: ScrollText, Page: Audit },
  { name: "usage", icon: ChartColumn, Page: Usage },
] as const;

const MOST_TABS_ON_A_PHONE = 3;
const FOR_ANYONE = ["tasks", "builds", "crews"];

const t = localised(
  {
    console: "Console",
    pages: "Console pages",
    missing: "There is no such page",
    forOwners: "This page is for owners",
    toTasks: "Go to tasks",
  },
  {
    console: "控制台",
    pages: "控制台页面",
    missing: "没有这个页面",
    forOwners: "此页面仅限所有者",
    toTasks: "前往任务",
  },
);

export default function Console({ path }: { path: string[] }) {
  const [name = "tasks", subject, view] = path;
  useLoad(loadPlatforms, name); // after a failure, the next page asks again
  const theirs = PAGES.filter((each) => me.value?.owner || FOR_ANYONE.includes(each.name));
  const page = PAGES.find((each) => each.name === name);
  // What a page has loaded for an owner must not outlast their dismissal.
  const shown = `${name}/${subject}/${me.value?.owner}`;
  return (
    <>
      <TopBar>
        <h1>{t.console}</h1>
      </TopBar>
      {isNarrow.value && theirs.length > MOST_TABS_ON_A_PHONE ? (
        <select
          class="console-menu"
          aria-label={t.pages}
          value={name}
          onChange={(event) => go("console", event.currentTarget.value)}
        >
          {theirs.map(({ name: each }) => (
            <option key={each} value={each}>
              {titles[each]}
            </option>
          ))}
        </select>
      ) : (
        <nav class="console-tabs" aria-label={t.pages}>
          {theirs.map(({ name: each, icon: Icon }) => (
            <a key={each} href={href("console", each)} aria-current={each === name ? "page" : undefined}>
              <Icon size={16} />
              {titles[each]}
            </a>
          ))}
        </nav>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll a page that has no control */}
      <section class="console-page" key={shown} tabIndex={0} aria-label={page && titles[page.name]}>
        {me.value?.owner && <Alarms />}
        {page && theirs.includes(page) ? (
          <page.Page subject={subject} view={view} />
        ) : (
          <Empty icon={ShieldAlert} title={page ? t.forOwners : t.missing}>
            <a href={href("console", "tasks")}>{t.toTasks}</a>
          </Empty>
        )}
      </section>
    </>
  );
}

export { GuestBots } from "../shared/GuestBots";
