import { me, type Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { WithCode } from "../../ui/WithCode";
import { titles } from "../parts/texts";
import type { Task } from "./states";

type Story = Schemas["TaskStory"];

const PAGES = [
  [/_cap$/, "usage"],
  [/^reason\.permission$/, "bots"],
  [/^reason\.host_/, "hosts"],
  [/^reason\.peer_/, "peers"],
] as const;

const t = localised(
  {
    paused: "Paused because",
    held: "It stays paused",
    open: (page: string) => `Open ${page}`,
    refused: "Refused because",
    stopped: "What went wrong before it stopped",
    report: "The steps are done, but the report failed",
    lastFailure: "Last failure",
    deleted: "It stopped because its request was taken back.",
  },
  {
    paused: "暂停原因",
    held: "任务仍处于暂停状态",
    open: (page: string) => `打开“${page}”`,
    refused: "拒绝原因",
    stopped: "停止前出现的问题",
    report: "各步骤已完成，但报告失败",
    lastFailure: "上次失败",
    deleted: "请求已被撤回，任务因此停止。",
  },
);

/** Why a task stands as it does. `obstacle` is what has just kept it from continuing, with the remedy. */
export function Why({ story, obstacle }: { story: Story; obstacle?: string }) {
  const { task, events } = story;
  if (events.some(({ event, reason }) => event === "stopped" && reason === "message_deleted")) {
    return <p class="console-note">{t.deleted}</p>;
  }
  if (!task.reason) return null;
  const isHeld = task.state === "paused" && obstacle;
  return (
    <div class="console-note">
      <strong>{isHeld ? t.held : headingOf(task)}</strong>
      <p aria-live="polite">
        <WithCode text={isHeld || task.reason} />
      </p>
      {task.state === "paused" && me.value?.owner && <Remedy story={story} />}
    </div>
  );
}

/** Leads an owner to the page that has what stands in the way. */
function Remedy({ story: { spans } }: { story: Story }) {
  const reason = spans.findLast(({ kind }) => kind === "pause")?.reason ?? "";
  const page = PAGES.find(([reasons]) => reasons.test(reason))?.[1];
  return page ? <a href={href("console", page)}>{t.open(titles[page])}</a> : null;
}

function headingOf({ state, lacks_report }: Task): string {
  if (state === "paused" || state === "refused" || state === "stopped") return t[state];
  return lacks_report ? t.report : t.lastFailure;
}
