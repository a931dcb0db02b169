/** The browser's one outbox. Its storage is the truth, which every tab shows and any tab sends. */
import { batch, computed, signal } from "@preact/signals";
import { ApiError, api, ok, type Schemas } from "../api/client";
import { recallAll, remember } from "../preferences/storage";
import { botsOf, refreshBots } from "../state/bots";
import type { Draft } from "../state/draft";
import { mentionsIn, namesIn } from "../state/mentions";
import { refreshPeople } from "../state/people";
import { inRoom, type Room, roomOf, titleOf } from "../state/rooms";
import { privately } from "../state/session";
import { coalesced } from "./coalesced";
import { timelineOf } from "./timeline";

/** A message stays here until the server has it. */
export interface Unsent {
  /** The server posts it once, however often it is sent. */
  clientId: string;
  room: string;
  /** Of its room, which may be gone by the time that it is sent. */
  title?: string;
  at: number;
  draft: Draft;
  /** As it is stored. */
  refusal?: { status: number; code: string; message: string };
  error?: unknown;
}

export const outbox = signal<Unsent[]>([]);

export const isHeldUp = computed(() => outbox.value.some(({ error }) => error && !isRefused(error)));

/** Those for which the storage had no room, so that only this tab has them. */
const unstored = new Map<string, Unsent>();

const keyOf = (clientId: string) => privately("unsent", clientId);

export function restoreOutbox(): void {
  const shown = new Map(outbox.value.map((each) => [each.clientId, each]));
  const stored = recallAll<Unsent>(keyOf("")).filter(({ clientId }) => !unstored.has(clientId));
  outbox.value = [...stored, ...unstored.values()]
    .map(({ refusal, ...unsent }) => {
      const { error } = shown.get(unsent.clientId) ?? {};
      const passing = isRefused(error) ? undefined : error;
      return { ...unsent, error: refusal ? new ApiError(refusal.status, refusal.code, refusal.message) : passing };
    })
    .sort((one, other) => one.at - other.at);
}

addEventListener("storage", ({ key, newValue }) => {
  if (!key?.startsWith(keyOf(""))) return;
  restoreOutbox();
  if (newValue) flush(); // the tab that has written it may be closed at any moment
});

export function send(room: Room, draft: Draft): Promise<void> {
  restoreOutbox();
  const at = Math.max(Date.now() / 1000, (outbox.value.at(-1)?.at ?? 0) + 0.001); // a clock can go back
  store({ clientId: crypto.randomUUID(), room: room.id, title: titleOf(room), at, draft });
  return flush();
}

export function retry(unsent: Unsent): Promise<void> {
  mark((each) => each.clientId === unsent.clientId, undefined);
  store(unsent);
  return flush();
}

export function discard({ clientId }: Unsent): void {
  unstored.delete(clientId);
  remember(keyOf(clientId), undefined);
  restoreOutbox();
}

/** It will not be sent again unless its author says so. */
export const isRefused = (error: unknown) => error instanceof ApiError && !error.isPassing;

/** One tab at a time, and in order: while a message cannot get through, those after it in its room wait. */
export const flush = coalesced(async () => {
  restoreOutbox();
  if (outbox.value.length) await navigator.locks.request(keyOf(""), sendAll);
});

async function sendAll(): Promise<void> {
  const heldUp = new Set<string>();
  const next = () => outbox.value.find(({ room, error }) => !isRefused(error) && !heldUp.has(room));
  restoreOutbox();
  for (let unsent = next(); unsent; unsent = next()) {
    const { room } = unsent;
    try {
      await post(unsent);
    } catch (error) {
      // Someone who was signed out meanwhile may come back, and then wants it sent.
      if (error instanceof ApiError && isRefused(error) && error.code !== "signed_out") refuse(unsent, error);
      else {
        heldUp.add(room);
        mark((each) => each.room === room && !isRefused(each.error), error);
      }
    }
  }
}

function store({ error: _, ...unsent }: Unsent): void {
  if (remember(keyOf(unsent.clientId), unsent)) unstored.delete(unsent.clientId);
  else unstored.set(unsent.clientId, unsent);
  restoreOutbox();
}

function refuse(unsent: Unsent, { status, code, message }: ApiError): void {
  const isStillWanted = outbox.value.some(({ clientId }) => clientId === unsent.clientId);
  if (isStillWanted) store({ ...unsent, refusal: { status, code, message } });
  if (code === "bad_mention") refreshPeople().catch(() => {});
}

async function mentionsOf({ room: id, draft }: Unsent): Promise<Schemas["Contact"][]> {
  if (!/[@＠]/.test(draft.text)) return [];
  if (!botsOf(id).value.length) await refreshBots(id);
  const room = roomOf(id);
  return room ? mentionsIn(draft.text, namesIn(room), draft.picked) : [];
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
