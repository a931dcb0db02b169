/** Desktop notifications for mentions and approvals, while a tab is open and the reader is not looking at that room. */
import { effect, signal, untracked } from "@preact/signals";
import { api, ok } from "../api/client";
import { plain } from "../markdown/render";
import { recall, remember } from "../preferences/storage";
import { go, path } from "../route";
import { labelOf } from "../shared/texts";
import { inRoom, isMentionedIn, type Room, rooms, titleOf } from "../state/rooms";

const LONGEST = 200;

export const canNotify = "Notification" in window;

export const notifies = signal(canNotify && Notification.permission === "granted" && !!recall("notifies"));

/** Returns whether the browser allows it. */
export async function chooseNotifications(isWanted: boolean): Promise<boolean> {
  notifies.value = isWanted && (await Notification.requestPermission()) === "granted";
  remember("notifies", notifies.value);
  return notifies.value === isWanted;
}

/** Returns what stops it. What was unread when the page opened is no news. */
export function notify(): () => void {
  let told: Map<string, number> | undefined;
  return effect(() => {
    if (rooms.value.length === 0) return;
    const news = rooms.value.filter((room) => told && isMentionedIn(room) && newest(room) > (told.get(room.id) ?? 0));
    told = new Map(rooms.value.map((room) => [room.id, Math.max(newest(room), told?.get(room.id) ?? 0)]));
    for (const room of news) untracked(() => show(room).catch(() => {}));
  });
}

const newest = (room: Room) => room.mention ?? 0;

async function show(room: Room): Promise<void> {
  if (!notifies.value || (document.hasFocus() && path.value[1] === room.id)) return;
  const [id, query] = [newest(room), { cursor: String(newest(room) + 1), limit: 1 }];
  const page = await ok(api.GET("/api/v1/rooms/{room}/messages", { params: { ...inRoom(room.id), query } }));
  for (const { sender, text } of page.messages.filter(({ removed }) => !removed)) {
    const body = `${labelOf(sender)}: ${plain(text.slice(0, LONGEST))}`;
    // The tag makes one notification of those of all tabs.
    new Notification(titleOf(room), { body, tag: `${room.id}:${id}` }).onclick = () => {
      focus();
      go("rooms", room.id, id);
    };
  }
}
