/** A recall cannot be taken back, so the page waits before it asks for one. */
import { signal } from "@preact/signals";
import { api, ok } from "../api/client";
import { draftOf, isBlank, revise } from "../state/draft";
import { t } from "../texts/chat";
import { explain } from "../texts/errors";
import { toast } from "../ui/toasts";
import { sync } from "./live";
import type { Message } from "./timeline";

const UNDO_WITHIN_MS = 10_000;

interface Recall {
  room: string;
  message: Message;
  timer: ReturnType<typeof setTimeout>;
}

const waiting = signal<Recall[]>([]);
const underWay = new Set<Promise<boolean>>();

export const recallOf = (room: string, id: number) =>
  waiting.value.find((each) => each.room === room && each.message.id === id);

export function recallSoon(room: string, message: Message): void {
  const recall: Recall = { room, message, timer: setTimeout(() => carryOut(recall), UNDO_WITHIN_MS) };
  waiting.value = [...waiting.value, recall];
}

export function undo(recall: Recall): void {
  clearTimeout(recall.timer);
  waiting.value = waiting.value.filter((each) => each !== recall);
}

function carryOut(recall: Recall): void {
  undo(recall);
  const request = send(recall).finally(() => underWay.delete(request));
  underWay.add(request);
}

/** Returns whether the message is recalled. Its text goes back to the composer, unless something is written there. */
async function send({ room, message }: Recall): Promise<boolean> {
  const params = { path: { room, message: message.id } };
  try {
    await ok(api.POST("/api/v1/rooms/{room}/messages/{message}/recall", { params, keepalive: true }));
  } catch (error) {
    toast(t.notRecalled(explain(error)), "error");
    return false;
  }
  if (isBlank(draftOf(room).value)) revise(room, { text: message.text });
  await sync(room);
  return true;
}

/** Whoever leaves the page, or signs out, has not chosen Undo. Returns whether every recall has succeeded. */
export async function recallNow(): Promise<boolean> {
  waiting.value.forEach(carryOut);
  return (await Promise.all(underWay)).every(Boolean);
}

addEventListener("pagehide", recallNow);
