import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { count, dollars, duration, moment } from "../parts/figures";

type Span = Schemas["Span"];

const names = localised<Record<Exclude<Span["kind"], "attempt">, string>>(
  {
    review: "Checking the result",
    provision: "Making, changing or deleting the bot",
    gathering: "Fetching history and files",
    turn: "Waiting for its turn",
    retry: "Waiting to retry",
    host: "Waiting for the host",
    approval: "Waiting for an approval",
    question: "Waiting for an answer",
    pause: "Paused",
  },
  {
    review: "检查结果",
    provision: "创建、修改或删除机器人",
    gathering: "获取历史和文件",
    turn: "排队等待",
    retry: "等待重试",
    host: "等待主机",
    approval: "等待批准",
    question: "等待答复",
    pause: "已暂停",
  },
);

const t = localised(
  {
    which: (attempt: number) => `Attempt ${attempt}`,
    tokens: (figure: string) => `${figure} tokens`,
    ongoing: "ongoing",
    work: "Work",
    failed: "Failed",
    stopped: "Stopped",
    wait: "Wait",
    shortened: "Long waits are drawn shorter than they were.",
  },
  {
    which: (attempt: number) => `第 ${attempt} 次尝试`,
    tokens: (figure: string) => `${figure} 个 token`,
    ongoing: "进行中",
    work: "工作",
    failed: "失败",
    stopped: "已停止",
    wait: "等待",
    shortened: "较长的等待已缩短绘制。",
  },
);

const THINNEST = 0.012;
const GRID = [0, 25, 50, 75, 100];

export function Timeline({ spans, label }: { spans: Span[]; label: string }) {
  // A night's pause would leave no room for the seconds of work around it.
  const longestWait = sum(spans.filter((span) => toneOf(span) !== "wait").map(lasted)) || Number.POSITIVE_INFINITY;
  const lengths = spans.map((span) => Math.min(lasted(span), longestWait));
  const widths = lengths.map((length) => Math.max(length / (sum(lengths) || 1), THINNEST));
  const percent = (share: number) => `${(100 * share) / sum(widths)}%`;
  return (
    <>
      <ol class="console-timeline" aria-label={label}>
        {spans.map((span, index) => (
          <li key={index} title={moment(span.start)}>
            <Name span={span} />
            <svg aria-hidden="true">
              {GRID.map((x) => (
                <line key={x} x1={`${x}%`} x2={`${x}%`} y2="100%" />
              ))}
              <rect
                class={`console-span ${toneOf(span)}`}
                x={percent(sum(widths.slice(0, index)))}
                width={percent(widths[index] ?? 0)}
                y="50%"
                height="14"
                rx="3"
                transform="translate(0 -7)"
              />
            </svg>
            <Figures span={span} />
          </li>
        ))}
      </ol>
      <p class="console-legend muted">
        {(["work", "failed", "wait"] as const).map((tone) => (
          <span key={tone} class="row" aria-hidden="true">
            <svg width="14" height="14" aria-hidden="true">
              <rect class={`console-span ${tone}`} x="1" y="1" width="12" height="12" rx="3" />
            </svg>
            {t[tone]}
          </span>
        ))}
        {spans.some((span) => lasted(span) > longestWait) && <span>{t.shortened}</span>}
      </p>
    </>
  );
}

/** The task numbers its attempts over all steps, as the audit shows them. Fetching and checking take a number too. */
export const isNumbered = ({ kind }: Span) => ["attempt", "review", "gathering", "host"].includes(kind);

function Name({ span }: { span: Span }) {
  return (
    <div>
      <p class="row">
        {span.kind === "attempt" ? (
          <span class="console-name truncated">{span.bot}</span>
        ) : (
          <span class="muted">{names[span.kind]}</span>
        )}
        {toneOf(span) === "failed" && <span class="badge danger">{t.failed}</span>}
        {span.ended_by === "stopped" && toneOf(span) === "work" && <span class="badge">{t.stopped}</span>}
      </p>
      {isNumbered(span) && <small>{t.which(span.attempt)}</small>}
    </div>
  );
}

function Figures({ span }: { span: Span }) {
  const { tokens, dollars: cost } = span.cost;
  const notes = [!span.ended_by && t.ongoing, tokens && t.tokens(count(tokens)), cost !== null && dollars(cost)];
  return (
    <div>
      <p>{duration(lasted(span))}</p>
      <small>{notes.filter(Boolean).join(" · ")}</small>
    </div>
  );
}

function toneOf({ kind, ended_by }: Span) {
  if (kind !== "attempt" && kind !== "review" && kind !== "provision") return "wait";
  return ["failed", "retried", "checks_failed"].includes(ended_by ?? "") ? "failed" : "work";
}

const lasted = (span: Span) => span.end - span.start;
const sum = (figures: number[]) => figures.reduce((total, figure) => total + figure, 0);
