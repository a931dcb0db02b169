import {
  Activity,
  Bot,
  CalendarClock,
  ChevronRight,
  CircleHelp,
  CirclePause,
  ClipboardList,
  FileCheck,
  FileSignature,
  Gauge,
  Info,
  ListChecks,
  PackageCheck,
  PencilLine,
  ShieldAlert,
  Trash2,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { api, ok } from "../api/client";
import { href } from "../route";
import { roomOf } from "../state/rooms";
import { sync } from "../sync/live";
import { isChange, type Message } from "../sync/timeline";
import { t } from "../texts/chat";
import { Avatar } from "../ui/Avatar";
import { Button } from "../ui/Button";
import { toast } from "../ui/toasts";
import { replyTo } from "./Quote";
import "./card.css";

const ICONS = {
  plan: ClipboardList,
  contract: FileSignature,
  schedule: CalendarClock,
  design: Bot,
  revision: PencilLine,
  deletion: Trash2,
  budget: Gauge,
  paused: CirclePause,
  notice: Info,
  question: CircleHelp,
  approval: ShieldAlert,
  progress: Activity,
  report: FileCheck,
  delivery: PackageCheck,
  room: ListChecks,
};

export function Card({ room, message, children }: { room: string; message: Message; children: ComponentChildren }) {
  const [kind, { buttons }] = [message.card ?? "question", message];
  const Icon = ICONS[kind];

  async function press(value: string) {
    if (isChange({ value })) return replyTo(room, message); // the reply says what is to change
    const [params, body] = [{ path: { room, message: message.id } }, { client_id: crypto.randomUUID(), value }];
    const { notice } = await ok(api.POST("/api/v1/rooms/{room}/messages/{message}/presses", { params, body }));
    if (notice) toast(notice);
    await sync(room);
  }

  return (
    <div class={`card ${kind}${buttons.length ? " open" : ""}`}>
      <p class="card-head">
        <Icon size={16} />
        {t.cards[kind]}
      </p>
      {children}
      {buttons.length > 0 && (
        <div class="card-buttons">
          {buttons.map(({ label, value }, at) => (
            <Button
              key={value}
              kind={at === 0 && kind !== "progress" ? "primary" : "plain"}
              onClick={() => press(value)}
            >
              {label}
            </Button>
          ))}
          {kind === "approval" && message.task && (
            <a class="button quiet" href={href("console", "tasks", message.task)}>
              {t.openTask}
            </a>
          )}
        </div>
      )}
    </div>
  );
}

/** All in the room that asked see it, and it leads on only for the task room's members. */
export function RoomCard({ id, topic }: { id: string; topic: string }) {
  const room = roomOf(id);
  return (
    <a class="card room-card" href={room && href("rooms", id)}>
      <Avatar id={id} name="" icon={ICONS.room} />
      <span class="file-label grow">
        <bdi class="truncated">{room?.name ?? topic}</bdi>
        <small>{room ? t.cards.room : t.notInTaskRoom}</small>
      </span>
      {room && <ChevronRight size={18} />}
    </a>
  );
}
