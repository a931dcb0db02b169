/** Decides when to ask the server what is new. */
import { signal } from "@preact/signals";
import { ApiError } from "../api/client";
import { path } from "../route";
import { refreshRoom, refreshRooms, roomOf, rooms } from "../state/rooms";
import { flush, isHeldUp, restoreOutbox } from "./outbox";
import { Socket } from "./socket";
import { timelineOf } from "./timeline";

/** Seconds between polls. With a socket they only make up for a lost nudge. */
const PACE = {
  nudged: { visible: 60, hidden: 1800 },
  alone: { visible: 4, hidden: 300 },
};

/** While nothing changes, the pause grows by a second for every so many that pass. */
const QUIET_PER_PAUSE = 15;

export const isOffline = signal(false);
export const isVisible = signal(!document.hidden);

/** Returns what stops it. */
export function stayInSync(): () => void {
  const running = new AbortController();
  // A nudge that names no room is about an invitation, or about people.
  const socket = new Socket({ onNudge: (room) => (room ? hear(room).catch(poll) : poll()), onToggle: poll });
  let timer: ReturnType<typeof setTimeout>;
  let seen = { versions: 0, at: Date.now() };

  async function poll() {
    await refresh();
    const versions = rooms.value.reduce((sum, { version }) => sum + version, 0);
    if (versions !== seen.versions) seen = { versions, at: Date.now() };
    schedule();
  }

  function schedule() {
    clearTimeout(timer);
    const pace = socket.isOpen && !isOffline.value && !isHeldUp.value ? PACE.nudged : PACE.alone;
    const slowed = Math.min((Date.now() - seen.at) / 1000 / QUIET_PER_PAUSE, PACE.nudged.visible);
    if (!running.signal.aborted) timer = setTimeout(poll, Math.max(pace[document.visibilityState], slowed) * 1000);
  }

  function onOnline() {
    socket.connect(); // the old one may be dead without knowing it
    poll();
  }

  function onOffline() {
    isOffline.value = true;
    poll();
  }

  function onVisibility() {
    isVisible.value = !document.hidden;
    if (document.hidden) return;
    if (!socket.isOpen) socket.connect();
    poll();
  }

  addEventListener("online", onOnline, running);
  addEventListener("offline", onOffline, running);
  document.addEventListener("visibilitychange", onVisibility, running);
  running.signal.addEventListener("abort", isHeldUp.subscribe(schedule));
  restoreOutbox();
  onOnline();
  return () => {
    running.abort();
    socket.close();
    clearTimeout(timer);
  };
}

/** For after something that we did ourselves. If this fails, the next poll makes up for it. */
export function sync(room: string): Promise<void> {
  return hear(room).catch(() => {});
}

async function hear(room: string): Promise<void> {
  if (room !== openRoom()) return refreshRoom(room);
  await timelineOf(room).catchUp();
}

async function refresh(): Promise<void> {
  try {
    await refreshRooms();
    await flush();
    const room = openRoom();
    if (room) await timelineOf(room).catchUp();
    isOffline.value = false;
  } catch (error) {
    isOffline.value = error instanceof ApiError && error.isPassing;
  }
}

function openRoom(): string | undefined {
  const [page, id = ""] = path.value;
  return page === "rooms" ? roomOf(id)?.id : undefined;
}
