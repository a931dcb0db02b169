import { signal } from "@preact/signals";
import { ListChecks, RefreshCw, SearchX } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { api, me, ok } from "../../api/client";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/states";
import { asQuery, Choice, Filters, Period, Typed } from "../parts/filters";
import { Heading, When } from "../parts/layout";
import { usePeople } from "../parts/names";
import { Paged, usePages } from "../parts/paging";
import { platformTitle, platformTitles, titles, words } from "../parts/texts";
import { Summary, SummaryLink } from "./Summary";
import { authorOf, crewOf, StateBadge, spoken, states, type Task, titleOf } from "./states";
import { TaskPage } from "./TaskPage";
import "./tasks.css";

const t = localised(
  {
    everyones: "Everyone's requests, on every platform. Unfinished ones come first.",
    yours: "Your requests, here and on the platforms that you have linked.",
    state: "State",
    any: "All",
    unfinished: "Unfinished",
    name: "Name",
    empty: "No tasks yet",
    emptyHint: "Each request to a bot appears here, with its steps and what it cost.",
    noMatch: "No task matches these filters",
  },
  {
    everyones: "所有人在各平台上的请求，未结束的排在前面。",
    yours: "你在这里以及已关联平台上的请求。",
    state: "状态",
    any: "全部",
    unfinished: "未结束",
    name: "名称",
    empty: "还没有任务",
    emptyHint: "对机器人的每个请求都会显示在这里，包括步骤和费用。",
    noMatch: "没有符合筛选条件的任务",
  },
);

/** Outlives the page, so that coming back from a task finds the same list. */
const filter = signal({ state: "", platform: "", period: "", bot: "", person: "" });

export function Tasks({ subject }: { subject?: string }) {
  if (subject === "summary") return <Summary />;
  return subject ? <TaskPage id={subject} /> : <TaskList />;
}

function TaskList() {
  const isOwner = me.value?.owner;
  const people = usePeople();
  const wanted = { ...filter.value, person: isOwner ? filter.value.person : "" };
  const key = JSON.stringify(wanted);
  const given = useMemo(() => asQuery(wanted), [key]);
  const pages = usePages(async (cursor) => {
    const query = { ...given, commands: false, language: spoken(), cursor } as const;
    const { tasks, next } = await ok(api.GET("/api/v1/tasks", { params: { query } }));
    return { items: tasks, next };
  }, key + spoken());
  const empty = Object.values(wanted).some(Boolean) ? (
    <Empty icon={SearchX} title={t.noMatch} />
  ) : (
    <Empty icon={ListChecks} title={t.empty}>
      <p>{t.emptyHint}</p>
    </Empty>
  );
  return (
    <>
      <Heading title={titles.tasks} hint={isOwner ? t.everyones : t.yours}>
        {isOwner && <SummaryLink />}
        <IconButton icon={RefreshCw} label={words.refresh} onClick={pages.reload} />
      </Heading>
      <Filters>
        <Choice of={filter} name="state" label={t.state} options={{ "": t.any, unfinished: t.unfinished, ...states }} />
        <Choice of={filter} name="platform" label={words.platform} options={{ "": t.any, ...platformTitles() }} />
        <Period of={filter} />
        <Typed of={filter} name="bot" label={words.bot} example={t.name} />
        {isOwner && <Typed of={filter} name="person" label={words.person} example={t.name} options={people} />}
      </Filters>
      <Paged pages={pages} empty={empty}>
        {(tasks) => (
          <ul class="console-list">
            {/* One that ended between two pages is on both. */}
            {[...new Map(tasks.map((task) => [task.id, task])).values()].map((task) => (
              <Row key={task.id} task={task} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

function Row({ task }: { task: Task }) {
  return (
    <li>
      <a class="console-row" href={href("console", "tasks", task.id)}>
        <div class="grow">
          <p class="console-name">{titleOf(task)}</p>
          <p class="muted">
            {[authorOf(task), platformTitle(task.platform), crewOf(task)].filter(Boolean).join(" · ")}
          </p>
          {task.waits && <p class="muted">{task.waits}</p>}
        </div>
        <div class="console-aside muted">
          <StateBadge task={task} />
          <When at={task.received_at} />
        </div>
      </a>
    </li>
  );
}
