import { api, me, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { people as accounts, nameOf, usePeopleChanges } from "../../state/people";
import { rooms as myRooms, roomOf, titleOf } from "../../state/rooms";
import type { Options } from "./Combobox";
import { allInstallations } from "./lists";
import { platformTitle } from "./texts";

export const WEB_CHAT = "web:home";

const MOST_SOUGHT = 50;
const ID = /^[\w-]{1,64}$/;

const t = localised(
  {
    own: (person: string) => `${person}'s Concierge room`,
    bot: (person: string) => `${person}'s chat with a bot`,
    direct: (person: string) => `A direct chat of ${person}`,
    group: (person: string) => `A private group of ${person}`,
    task: (person: string) => `A task room of ${person}`,
    private: "A private room",
    removed: (name: string) => `${name} (removed)`,
  },
  {
    own: (person: string) => `${person} 的管家房间`,
    bot: (person: string) => `${person} 与机器人的聊天`,
    direct: (person: string) => `${person} 的私聊`,
    group: (person: string) => `${person} 的私密群组`,
    task: (person: string) => `${person} 的任务房间`,
    private: "私密房间",
    removed: (name: string) => `${name}（已移除）`,
  },
);

export interface Names {
  /** Each gives the id back if it knows no better. */
  person: (id: string) => string;
  room: (key: string) => string;
  installation: (key: string) => string;
  /** By their ids, without those who were removed. */
  people: Options;
  /** By their keys. */
  rooms: Options;
  /** As a bot's access names them. */
  roomsById: Options;
}

/** What to call people, rooms and installations. `shown` are ids on the page, which are looked up if need be. */
export function useNames(shown: string[] = []): Names {
  const load = useLoad(async () => me.value?.owner && Promise.all([namesOf(), allInstallations()]));
  usePeopleChanges(load.reload);
  const [known, installations = []] = load.data || [];
  const isMissing = (id: string) => ID.test(id) && !known?.people.some((each) => each.id === id && each.name);
  const sought = known ? [...new Set(shown)].filter(isMissing).sort() : [];
  const found = useLoad(() => lookUp(sought), sought.join()).data ?? [];
  const everyone = [...new Map([...(known?.people ?? []), ...found].map((each) => [each.id, each])).values()];
  const people = toldApart(everyone.map((each) => [each.id, personsName(each)]));
  const person = (id: string) => people.get(id) ?? nameOf(id, id);

  function installation(key: string): string {
    const [platform = "", id] = key.split(":");
    const name = key === WEB_CHAT ? "" : installations.find((each) => each.id === key)?.name || id;
    return [platformTitle(platform), name].filter(Boolean).join(" · ");
  }

  function roomsName(key: string): string {
    const [platform, place, id = "", ...thread] = key.split(":");
    const [mine, heard] = [roomOf(id), known?.rooms.find((each) => each.key === `${platform}:${place}:${id}`)];
    if (platform !== "web") {
      const room = heard?.name ? `#${heard.name}` : id !== place && id;
      return [installation(`${platform}:${place}`), room, ...thread].filter(Boolean).join(" · ");
    }
    if (people.has(id)) return t.own(person(id));
    return mine ? titleOf(mine) : heard?.kind ? t[heard.kind](person(heard.asker)) : `${t.private} ${tagOf(id)}`;
  }

  const inChat = [...myRooms.value.filter(({ home }) => !home), ...accounts.value.values()];
  const keys = [...inChat.map(({ id }) => `${WEB_CHAT}:${id}`), ...(known?.rooms.map(({ key }) => key) ?? [])];
  const rooms = toldApart([...new Set(known ? keys : [])].map((key) => [key, roomsName(key)]));
  // A task room has the bots of the room that asked, whatever a bot's access says of it.
  const isTaskRoom = (key: string) =>
    (roomOf(idIn(key)) ?? known?.rooms.find((each) => each.key === key))?.kind === "task";
  return {
    person,
    installation,
    room: (key) => rooms.get(key) ?? roomsName(key),
    people: Object.fromEntries(everyone.flatMap(({ id, removed }) => (removed ? [] : [[id, person(id)]]))),
    rooms: Object.fromEntries(rooms),
    roomsById: Object.fromEntries([...rooms].flatMap(([key, name]) => (isTaskRoom(key) ? [] : [[idIn(key), name]]))),
  };
}

/** Names by ids, for a filter. */
export const usePeople = () => useNames().people;

const namesOf = (people?: string) => ok(api.GET("/api/v1/names", { params: { query: { people } } }));

async function lookUp(ids: string[]): Promise<Schemas["NamedPerson"][]> {
  if (ids.length === 0) return [];
  return [...(await namesOf(ids.slice(0, MOST_SOUGHT).join())).people, ...(await lookUp(ids.slice(MOST_SOUGHT)))];
}

function personsName({ id, platform, name, removed }: Schemas["NamedPerson"]): string {
  const shown = platform === "web" ? nameOf(id, name || id) : `${name || id} (${platformTitle(platform)})`;
  return removed ? t.removed(shown) : shown;
}

const idIn = (key: string) => key.split(":")[2] ?? "";

const tagOf = (id: string) => `#${id.slice(-4)}`;

/** Adds the end of its id to a name that another has too. */
function toldApart(named: [id: string, name: string][]): Map<string, string> {
  const counts = new Map<string, number>();
  for (const [, name] of named) counts.set(name, (counts.get(name) ?? 0) + 1);
  return new Map(named.map(([id, name]) => [id, counts.get(name) === 1 ? name : `${name} ${tagOf(id)}`]));
}
