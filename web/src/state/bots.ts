import { signal } from "@preact/signals";
import { api, ok, type Schemas } from "../api/client";
import { t } from "../texts/rooms";
import { perRoom } from "./perRoom";
import { inRoom } from "./rooms";

export type Bot = Schemas["RoomBot"];

export const CONCIERGE = "concierge";

/** A text can name the concierge in either language. */
export const namesOf = ({ name }: Bot) => (name === CONCIERGE ? [name, "管家"] : [name]);

export const botsOf = perRoom(() => signal<Bot[]>([]));

/** A text names a saved crew as it does a bot. */
export const crewsOf = perRoom(() => signal<Schemas["RoomCrew"][]>([]));

export const isPresent = ({ state }: Bot) => state !== "absent";

/** Whether one may search the directory of other deployments' bots. It is known with any room's bots. */
export const maySearch = signal(false);

export async function refreshBots(room: string): Promise<Bot[]> {
  const { bots, crews, may_search } = await ok(api.GET("/api/v1/rooms/{room}/bots", { params: inRoom(room) }));
  maySearch.value = may_search;
  crewsOf(room).value = crews;
  botsOf(room).value = bots.map((bot) =>
    bot.name === CONCIERGE ? { ...bot, card: bot.card || t.conciergesCard } : bot,
  );
  return botsOf(room).value;
}
