import { batch, computed, signal } from "@preact/signals";
import { ApiError, api, ok, type Schemas } from "../api/client";
import { recallAll, remember } from "../preferences/storage";
import { botsOf, refreshBots } from "../state/bots";
import type { Draft } from "../state/draft";
import { mentionablesIn, mentionsIn } from "../state/mentions";
import { refreshPeople } from "../state/people";
import { inRoom, roomOf } from "../state/rooms";
import { privately } from "../state/session";
import { coalesced } from "./coalesced";
import { timelineOf } from "./timeline";

/** A message stays here, and in the browser's storage, until the server has it. */
export interface Unsent {
  /** The server posts it once, however often it is sent. */
  clientId: string;
  room: string;
  at: number;
  draft: Draft;
  /** As it is stored. */
  refusal?: { status: number; code: string; message: string };
  error?: unknown;
}

export const outbox = signal<Unsent[]>([]);

export const isHeldUp = computed(() => outbox.value.some(({ error }) => error && !isRefused(error)));

export function restoreOutbox(): void {
  outbox.value = recallAll<Unsent>(privately("unsent", ""))
    .map(({ refusal, ...unsent }) => ({
      ...unsent,
      error: refusal && new ApiError(refusal.status, refusal.code, refusal.message),
    }))
    .sort((one, other) => one.at - other.at);
}

// Another tab has sent or discarded one.
addEventListener("storage", ({ key, newValue }) => {
  if (!newValue) outbox.value = outbox.value.filter(({ clientId }) => privately("unsent", clientId) !== key);
});

export function send(room: string, draft: Draft): Promise<void> {
  const unsent = { clientId: crypto.randomUUID(), room, at: Date.now() / 1000, draft };
  remember(privately("unsent", unsent.clientId), unsent);
  outbox.value = [...outbox.value, unsent];
  return flush();
}

export function retry({ clientId }: Unsent): Promise<void> {
  mark((each) => each.clientId === clientId, undefined);
  return flush();
}

export function discard({ clientId }: Unsent): void {
  remember(privately("unsent", clientId), undefined);
  outbox.value = outbox.value.filter((each) => each.clientId !== clientId);
}

/** It will not be sent again unless its author says so. */
export const isRefused = (error: unknown) => error instanceof ApiError && !error.isPassing;

/** In order: while one cannot get through, those after it in its room wait. */
export const flush = coalesced(async () => {
  const heldUp = new Set<string>();
  for (const unsent of outbox.value) {
    const { clientId, room } = unsent;
    if (isRefused(unsent.error) || heldUp.has(room) || !outbox.value.some((each) => each.clientId === clientId))
      continue;
    try {
      await post(unsent);
    } catch (error) {
      if (error instanceof ApiError && isRefused(error)) refuse(unsent, error);
      else {
        heldUp.add(room);
        mark((each) => each.room === room && !isRefused(each.error), error);
      }
    }
  }
});

function refuse({ error: _, ...unsent }: Unsent, error: ApiError): void {
  const { status, code, message } = error;
  // Someone who was signed out meanwhile may come back, and then wants it sent.
  if (code !== "signed_out")
    remember(privately("unsent", unsent.clientId), { ...unsent, refusal: { status, code, message } });
  mark((each) => each.clientId === unsent.clientId, error);
  if (code === "bad_mention") refreshPeople().catch(() => {});
}

async function mentionsOf({ room: id, draft }: Unsent): Promise<Schemas["Contact"][]> {
  if (!/[@＠]/.test(draft.text)) return [];
  if (!botsOf(id).value.length) await refreshBots(id);
  const room = roomOf(id);
  return room ? mentionsIn(draft.text, mentionablesIn(room), draft.picked) : [];
}

/** A browser that cannot name its zone gives an offset, which the API would refuse, or nothing. */
function timeZone(): string | undefined {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return /^[A-Za-z][\w+/-]*$/.test(name ?? "") ? name : undefined;
}

async function post(unsent: Unsent): Promise<void> {
  const { text, quote, files } = unsent.draft;
  const body = {
    client_id: unsent.clientId,
    text,
    mentions: await mentionsOf(unsent),
    quote: quote?.id,
    files: files.map(({ id }) => id),
    thread: files.length ? "" : quote?.thread, // a file belongs to the conversation that it was uploaded to
    time_zone: timeZone(),
  };
  const message = await ok(api.POST("/api/v1/rooms/{room}/messages", { params: inRoom(unsent.room), body }));
  // In a mirror it has no id yet, and is among the room's pending ones.
  if (!message.id) await timelineOf(unsent.room).catchUp();
  batch(() => {
    if (message.id) timelineOf(unsent.room).learn([message]);
    discard(unsent);
  });
}

function mark(isMeant: (unsent: Unsent) => boolean, error: unknown): void {
  outbox.value = outbox.value.map((each) => (isMeant(each) ? { ...each, error } : each));
}
