import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { count, dollars, duration, moment } from "./figures";
import { anyExternal } from "./ids";
import { Table } from "./layout";
import { type Names, useNames } from "./names";
import { words } from "./texts";

type AuditEvent = Schemas["AuditEvent"];

const SYSTEM = "threadcrew";
const isRoomKey = (word: string) => word.match(`^(web|${anyExternal()}):[^:]+:.`);

const t = localised(
  {
    events: "Events",
    event: "Event",
    about: "About",
    by: "By",
    details: "Details",
    schedule: (id: string) => `Schedule ${id}`,
    trigger: (name: string) => `Trigger ${name}`,
    crew: (id: string) => `Crew ${id}`,
    project: (id: string) => `Project ${id}`,
    peer: (name: string) => `Peer ${name}`,
    attempt: (number: number) => `attempt ${number}`,
    tokens: (figure: string) => `${figure} tokens`,
  },
  {
    events: "事件",
    event: "事件",
    about: "对象",
    by: "操作者",
    details: "详情",
    schedule: (id: string) => `定时任务 ${id}`,
    trigger: (name: string) => `触发器 ${name}`,
    crew: (id: string) => `团队 ${id}`,
    project: (id: string) => `项目 ${id}`,
    peer: (name: string) => `对等部署 ${name}`,
    attempt: (number: number) => `第 ${number} 次尝试`,
    tokens: (figure: string) => `${figure} 个 token`,
  },
);

export function Events({ events, ofOneTask }: { events: AuditEvent[]; ofOneTask?: boolean }) {
  const names = useNames(events.flatMap(({ actor, person }) => [actor, person]).filter((id) => id !== SYSTEM));
  return (
    <div class="console-events">
      <Table label={t.events} columns={[words.time, t.event, ...(ofOneTask ? [] : [t.about]), t.by, t.details]}>
        {events.map((event, index) => (
          <tr key={index}>
            <td class="muted">{moment(event.at)}</td>
            <td class="mono">{event.event}</td>
            {!ofOneTask && (
              <td data-label={t.about} title={event.conversation}>
                <About event={event} names={names} />
              </td>
            )}
            <td data-label={t.by} class={event.actor === SYSTEM ? "muted" : undefined} title={event.actor}>
              {event.actor === SYSTEM ? "Threadcrew" : names.person(event.actor)}
            </td>
            <td class="muted">{details(event, names)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function About({ event, names }: { event: AuditEvent; names: Names }) {
  const person = event.person && names.person(event.person);
  if (!event.task) return <>{[person, subjectOf(event, names)].filter(Boolean).join(" · ")}</>;
  return (
    <>
      <a class="mono" href={href("console", "tasks", event.task)}>
        {event.task}
      </a>{" "}
      {person}
    </>
  );
}

/** Of an event without a task. Empty if that is a person. */
function subjectOf({ conversation, person, bot }: AuditEvent, names: Names): string {
  const [kind, id = "", room] = conversation.split(":");
  if (kind === "bot") return `@${bot ?? id}`;
  if (kind === "schedule" || kind === "trigger" || kind === "crew" || kind === "project" || kind === "peer")
    return t[kind](id);
  if (room) return names.room(conversation);
  return id === person ? "" : names.installation(conversation);
}

function details({ bot, attempt, reason, person, seconds, tokens, dollars: cost }: AuditEvent, names: Names): string {
  const inWords = (word: string) => (word === person ? [] : isRoomKey(word) ? names.room(word) : word);
  const parts = [
    bot,
    attempt && t.attempt(attempt),
    reason.split(" ").flatMap(inWords).join(" "),
    seconds !== null && duration(seconds),
    tokens && t.tokens(count(tokens)),
    cost !== null && dollars(cost),
  ];
  return parts.filter(Boolean).join(" · ");
}
