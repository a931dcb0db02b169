import { Play, Square } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { ApiError, api, me, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { roomOf, titleOf } from "../../state/rooms";
import { Button } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { toast } from "../../ui/toasts";
import { Events } from "../parts/Events";
import { Found } from "../parts/Found";
import { count, dollars, duration, moment } from "../parts/figures";
import { Back, Details, Tiles } from "../parts/layout";
import { platformTitle, words } from "../parts/texts";
import { Question } from "./Question";
import { Rounds } from "./Rounds";
import { authorOf, isActive, isUnfinished, roles, StateBadge, spoken } from "./states";
import { isNumbered, Timeline } from "./Timeline";
import { ToolCalls } from "./ToolCalls";
import { Why } from "./Why";

type Story = Schemas["TaskStory"];

const ACTIVE_POLL_MS = 2000;
const IDLE_POLL_MS = 15_000;

const t = localised(
  {
    all: "All tasks",
    missing: "There is no such task",
    missingHint: "It may be someone else's, or older than what is kept.",
    stop: "Stop",
    stopTitle: "Stop this task?",
    stopAction: "Stop the task",
    stopHint: "It cannot be continued afterwards. What its bots have already done stays done.",
    stopped: "The task is stopped.",
    continue: "Continue",
    continued: "The task goes on.",
    unsent: (posts: number) => `Posts that are still to be delivered: ${posts}`,
    room: "Room",
    author: "Author",
    received: "Received",
    startedBy: "Started by",
    schedule: "A schedule",
    steps: "Steps",
    elapsed: "Elapsed",
    attempts: "Attempts",
    unpriced: (calls: number) => `and ${calls} of unknown cost`,
    timeline: "Timeline",
    events: (events: number) => `Audit events (${events})`,
  },
  {
    all: "全部任务",
    missing: "没有这个任务",
    missingHint: "它可能属于别人，或已超过保留期限。",
    stop: "停止",
    stopTitle: "停止这个任务？",
    stopAction: "停止任务",
    stopHint: "停止后无法继续。机器人已经做过的事不会撤销。",
    stopped: "任务已停止。",
    continue: "继续",
    continued: "任务已继续。",
    unsent: (posts: number) => `尚未送达的消息：${posts} 条`,
    room: "房间",
    author: "发起人",
    received: "收到时间",
    startedBy: "触发方式",
    schedule: "定时任务",
    steps: "步骤",
    elapsed: "耗时",
    attempts: "尝试次数",
    unpriced: (calls: number) => `另有 ${calls} 次费用未知`,
    timeline: "时间线",
    events: (events: number) => `审计事件（${events}）`,
  },
);

export function TaskPage({ id }: { id: string }) {
  const params = { path: { task: id }, query: { language: spoken() } } as const;
  const load = useLoad(() => ok(api.GET("/api/v1/tasks/{task}", { params })), id + spoken());
  const [isAsking, setAsking] = useState(false);
  const [obstacle, setObstacle] = useState<string>();
  const task = load.data?.task;
  useEffect(() => setObstacle(undefined), [id, task?.state, spoken()]);
  useEffect(() => {
    if (!task || !(isUnfinished(task) || load.data?.unsent_posts)) return;
    const timer = setInterval(() => document.hidden || load.reload(), isActive(task) ? ACTIVE_POLL_MS : IDLE_POLL_MS);
    return () => clearInterval(timer);
  }, [task]);

  async function order(verb: "stop" | "continue") {
    await ok(api.POST(`/api/v1/tasks/{task}/${verb}`, { params })).finally(load.reload);
    toast(verb === "stop" ? t.stopped : t.continued);
  }

  async function goOn() {
    try {
      await order("continue");
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "cannot_continue")) throw error;
      setObstacle(error.message);
    }
  }

  return (
    <>
      <Back to="tasks">{t.all}</Back>
      {task && (
        <div class="console-heading">
          <h2>
            {words.task} <span class="console-id">{task.id}</span>
          </h2>
          <span class="console-state" role="status">
            <StateBadge task={task} />
          </span>
          <div class="row">
            {load.data?.may_order && task.state === "paused" && (
              <Button kind="primary" icon={Play} onClick={goOn}>
                {t.continue}
              </Button>
            )}
            {load.data?.may_order && isUnfinished(task) && (
              <Button icon={Square} onClick={() => setAsking(true)}>
                {t.stop}
              </Button>
            )}
          </div>
        </div>
      )}
      <Found load={load} texts={t}>
        {(story) => (
          <>
            <Why story={story} obstacle={obstacle} />
            <Question story={story} onDecided={load.reload} />
            <Told story={story} />
          </>
        )}
      </Found>
      {isAsking && (
        <Confirm
          title={t.stopTitle}
          action={t.stopAction}
          onConfirm={() => order("stop")}
          onClose={() => setAsking(false)}
        >
          {t.stopHint}
        </Confirm>
      )}
    </>
  );
}

function Told({ story }: { story: Story }) {
  const { task, request, spans, cost, events } = story;
  // An owner sees every task, but is not in every room.
  const room = task.platform === "web" && roomOf(task.room);
  const attempts = new Set(spans.filter(isNumbered).map((span) => span.attempt));
  const end = Math.max(task.updated_at, ...spans.map((span) => span.end));
  const spent = (
    <>
      {dollars(cost.calls ? cost.dollars : 0)}
      {cost.dollars !== null && cost.calls_of_unknown_cost > 0 && (
        <small>{t.unpriced(cost.calls_of_unknown_cost)}</small>
      )}
    </>
  );
  return (
    <>
      {story.unsent_posts > 0 && !isActive(task) && <p class="muted">{t.unsent(story.unsent_posts)}</p>}
      <div class="panel stack">
        {request && <blockquote class="console-request">{request}</blockquote>}
        <Details
          of={[
            [t.author, authorOf(task)],
            [words.platform, platformTitle(task.platform)],
            [
              t.room,
              room && (
                <a key="room" href={href("rooms", room.id)}>
                  {titleOf(room)}
                </a>
              ),
            ],
            [t.received, moment(task.received_at)],
            [t.startedBy, task.schedule && <Schedule />],
            [t.steps, task.steps.length > 0 && <Steps story={story} />],
          ]}
        />
      </div>
      <Tiles
        of={[
          [t.elapsed, duration(end - task.received_at)],
          [t.attempts, count(attempts.size)],
          [words.tokens, count(cost.calls ? cost.tokens : 0)],
          [words.dollars, spent],
        ]}
      />
      {story.build && <Rounds build={story.build} />}
      {spans.length > 0 && (
        <div class="panel stack">
          <h3>{t.timeline}</h3>
          <Timeline spans={spans} label={t.timeline} />
        </div>
      )}
      <ToolCalls calls={story.tool_calls} />
      <details class="console-folded">
        <summary>{t.events(events.length)}</summary>
        <Events events={events} ofOneTask />
      </details>
    </>
  );
}

function Schedule() {
  return me.value?.owner ? <a href={href("console", "schedules")}>{t.schedule}</a> : <span>{t.schedule}</span>;
}

function Steps({ story: { task } }: { story: Story }) {
  return (
    <ol class="console-steps">
      {task.steps.map((step, index) => (
        <li key={index} aria-current={index === task.finished_steps && isUnfinished(task) ? "step" : undefined}>
          {step.bot} {roles[step.role] && <span class="badge">{roles[step.role]}</span>}{" "}
          {step.duty && <span class="muted">{step.duty}</span>}
        </li>
      ))}
    </ol>
  );
}
