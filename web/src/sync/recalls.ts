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
/** Names the lock that a tab shares while it has a recall to make, and the channel that tells it to hurry. */
const RECALLS = "recalls";

interface Recall {
  room: string;
  message: Message;
  timer: ReturnType<typeof setTimeout>;
  release: () => void;
}

const waiting = signal<Recall[]>([]);
const underWay = new Set<Promise<boolean>>();
const otherTabs = new BroadcastChannel(RECALLS);

export const recallOf = (room: string, id: number) =>
  waiting.value.find((each) => each.room === room && each.message.id === id);

export function recallSoon(room: string, message: Message): void {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  void navigator.locks.request(RECALLS, { mode: "shared" }, () => released);
  const recall: Recall = { room, message, release, timer: setTimeout(() => carryOut(recall), UNDO_WITHIN_MS) };
  waiting.value = [...waiting.value, recall];
}

export function undo(recall: Recall): void {
  stopWaiting(recall);
  recall.release();
}

function stopWaiting(recall: Recall): void {
  clearTimeout(recall.timer);
  waiting.value = waiting.value.filter((each) => each !== recall);
}

function carryOut(recall: Recall): void {
  stopWaiting(recall);
  const request = send(recall).finally(() => {
    underWay.delete(request);
    recall.release();
  });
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
async function recallNow(): Promise<boolean> {
  waiting.value.forEach(carryOut);
  return (await Promise.all(underWay)).every(Boolean);
}

/** Signing out ends every tab's sign-in, so it waits for their recalls too. Returns whether this tab's succeeded. */
export async function recallInEveryTab(): Promise<boolean> {
  otherTabs.postMessage(null);
  const [haveSucceeded] = await Promise.all([recallNow(), navigator.locks.request(RECALLS, () => {})]);
  return haveSucceeded;
}

otherTabs.addEventListener("message", recallNow);
addEventListener("pagehide", recallNow);
