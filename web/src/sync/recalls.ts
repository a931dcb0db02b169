/** A recall cannot be taken back, so the page waits before it asks for one. */
import { signal } from "@preact/signals";
import { api, ok } from "../api/client";
import { draftOf, isBlank, revise } from "../state/draft";
import { attempt } from "../ui/toasts";
import { sync } from "./live";
import type { Message } from "./timeline";

const UNDO_WITHIN_MS = 10_000;

interface Recall {
  room: string;
  message: Message;
  timer: ReturnType<typeof setTimeout>;
}

const waiting = signal<Recall[]>([]);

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

/** The text goes back to the composer, unless something else is being written there. */
async function carryOut(recall: Recall): Promise<void> {
  const { room, message } = recall;
  const params = { path: { room, message: message.id } };
  undo(recall);
  await attempt(async () => {
    await ok(api.POST("/api/v1/rooms/{room}/messages/{message}/recall", { params, keepalive: true }));
    if (isBlank(draftOf(room).value)) revise(room, { text: message.text });
    await sync(room);
  });
}

/** Whoever leaves the page, or signs out, has not chosen Undo. */
export const recallNow = () => Promise.all(waiting.value.map(carryOut));

addEventListener("pagehide", recallNow);
