import { computed, signal } from "@preact/signals";
import { ApiError, api, ok, type Schemas } from "../api/client";
import { go } from "../route";
import { coalesced } from "../sync/coalesced";
import { t } from "../texts/rooms";
import { bareNameOf, followPeople, getToKnow, myId, nameOf } from "./people";
import { perRoom } from "./perRoom";

export type Room = Schemas["Room"];

const byId = signal<ReadonlyMap<string, Room>>(new Map());

export const rooms = computed(() => [...byId.value.values()].sort((one, other) => other.active_at - one.active_at));

/** A room, or all of one's conversations with one bot. The last to be active comes first. */
export type Chat = [Room, ...Room[]];

export const chats = computed(() => {
  const grouped = new Map<string, Chat>();
  for (const room of rooms.value) {
    const first = isFurther(room) ? (room.source ?? "") : room.id;
    const later = grouped.get(first);
    grouped.set(first, later ? [...later, room] : [room]);
  }
  return [...grouped.values()];
});

/** To rooms of other deployments. */
export const invitations = signal<Schemas["RoomInvitation"][]>([]);

/** By which their people invite us. Null where this deployment has no peers. */
export const myAddress = signal<string | null>(null);

export const roomOf = (id: string) => byId.value.get(id);

export const inRoom = (room: string) => ({ path: { room } });

/** The server's count leaves out what was deleted, and ours knows what has been read since. */
export const unreadIn = (room: Room) => Math.max(Math.min(room.last - room.read, room.unread), 0);

export const isMentionedIn = (room: Room) => (room.mention ?? 0) > room.read;

export const isShared = (room: Room) => room.kind !== "own" && room.kind !== "bot";

/** It is a conversation with a bot, and not the first. */
export const isFurther = (room: Room) => !isShared(room) && !!room.source;

export const isManaged = (room: Room) => room.kind === "group" || room.kind === "task";

export const isRunByMe = (room: Room) => room.members.some(({ id, role }) => id === myId() && role === "admin");

export const partnerIn = (room: Room) => room.members.find(({ id }) => id !== myId())?.id ?? "";

/** Only the room knows the name of a person of another deployment. */
export const nameIn = (room: Room, person: string) =>
  room.members.find(({ id }) => id === person)?.name ?? nameOf(person);

/** As a mention has it, without the tag that tells namesakes apart. */
export const bareNameIn = (room: Room, person: string) =>
  room.members.find(({ id }) => id === person)?.name ?? bareNameOf(person);

export function titleOf(room: Room): string {
  if (room.kind === "own") return t.concierge;
  return room.kind === "direct" ? nameOf(partnerIn(room)) : (room.bot ?? room.name);
}

export const refreshRooms = coalesced(async () => {
  const before = byId.value;
  const { rooms: listed, address, invitations: open, people_revision } = await ok(api.GET("/api/v1/rooms"));
  await followPeople(people_revision);
  await getToKnow(listed.flatMap(accountsIn));
  const joinedMeanwhile = rooms.value.filter(({ id }) => !before.has(id));
  byId.value = new Map([...joinedMeanwhile, ...listed].map((room) => [room.id, latest(room)]));
  invitations.value = open;
  myAddress.value = address;
});

const refresherOf = perRoom((id) =>
  coalesced(async () => {
    try {
      await keep(await ok(api.GET("/api/v1/rooms/{room}", { params: inRoom(id) })));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      byId.value = new Map([...byId.value].filter(([each]) => each !== id));
    }
  }),
);

export const refreshRoom = (id: string) => refresherOf(id)();

export async function enter(room: Room): Promise<void> {
  await keep(room);
  go("rooms", room.id);
}

export function amend(id: string, change: (room: Room) => Partial<Room>): void {
  const room = roomOf(id);
  if (room) byId.value = new Map(byId.value).set(id, { ...room, ...change(room) });
}

export async function markRead(id: string, upTo: number): Promise<void> {
  if (upTo <= (roomOf(id)?.read ?? upTo)) return;
  await ok(api.PUT("/api/v1/rooms/{room}/read", { params: inRoom(id), body: { up_to: upTo } }));
  amend(id, ({ read }) => ({ read: Math.max(read, upTo) }));
}

async function keep(room: Room): Promise<void> {
  await getToKnow(accountsIn(room));
  byId.value = new Map(byId.value).set(room.id, latest(room));
}

/** Replies can overtake each other. */
function latest(room: Room): Room {
  const known = roomOf(room.id) ?? room;
  return { ...(known.version > room.version ? known : room), read: Math.max(known.read, room.read) };
}

function accountsIn(room: Room): string[] {
  return room.members.flatMap(({ id, home }) => (home ? [] : id));
}
