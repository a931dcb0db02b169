import type { Schemas } from "../api/client";
import { withHome } from "../directory/texts";
import { anyOf } from "../markdown/marking";
import { language } from "../preferences/language";
import { type Bot, botsOf, crewsOf, isPresent, namesOf } from "./bots";
import { detailOf, hasNamesake, type Person, people } from "./people";
import type { Room } from "./rooms";

type Contact = Schemas["Contact"];

export interface Mentionable extends Contact {
  name: string;
  card?: string;
}

/** Code, quoted lines and addresses. */
const NOT_SAID = /(```|~~~)[\s\S]*?(?:\1|$)|`[^`\n]*`|(?<![^\n]) {0,3}>.*|\bhttps?:\/\/[!-~]+/g;

/** "@writer.globex" does not mention our own writer. */
const AT_A_PEER = /^\.[a-z]/;

/** Whom the composer offers. */
export function mentionablesIn(room: Room): Mentionable[] {
  const isOffered = ({ kind, id, name }: Mentionable) => kind === "person" || name === id || language.value === "zh";
  return namesIn(room, ({ state }) => state === "usable").filter(isOffered);
}

/** Whom a text can name. A bot that may not work counts too, since its refusal says why. */
export function namesIn(room: Room, counts: (bot: Bot) => boolean = isPresent): Mentionable[] {
  const bots = botsOf(room.id).value.filter(counts);
  const members = room.members.flatMap(({ id }) => people.value.get(id) ?? []);
  const others = room.members.flatMap(({ id, name, home }) => (name && home ? { id, name, card: home } : []));
  return [
    ...bots.flatMap((bot) =>
      namesOf(bot).map((name) => ({ kind: "bot" as const, id: bot.name, name, card: withHome(bot.home, bot.card) })),
    ),
    ...crewsOf(room.id).value.map(({ name, goal }) => ({ kind: "bot" as const, id: name, name, card: goal })),
    ...members.map((each) => ({ kind: "person" as const, id: each.id, name: each.name, card: cardOf(each) })),
    ...others.map((other) => ({ kind: "person" as const, ...other })),
  ];
}

/** Only a namesake has one. */
const cardOf = (person: Person) => (hasNamesake(person) ? `#${person.tag} · ${detailOf(person)}` : undefined);

/** Finds `@name` by the rule with which the server verifies it. */
export function mentionPattern(names: string[]): RegExp {
  return new RegExp(`(?<![A-Za-z0-9/])[@＠](${anyOf(names)})(?![A-Za-z0-9_/-])`, "gi");
}

/** A name counts whether it was typed or picked. */
export function mentionsIn(text: string, candidates: Mentionable[], picked: Contact[]): Contact[] {
  const isBot = (name: string) => candidates.some(({ kind, id }) => kind === "bot" && id === name.toLowerCase());
  const said = text.replace(NOT_SAID, " ");
  const found = [...said.matchAll(mentionPattern(candidates.map(({ name }) => name)))].filter(
    ({ 0: mention, 1: name = "", index }) => !(isBot(name) && AT_A_PEER.test(said.slice(index + mention.length))),
  );
  return [...new Set(found.map(([, name = ""]) => name.toLowerCase()))].flatMap((name) => {
    const namesakes = candidates.filter((each) => each.name.toLowerCase() === name);
    const chosen = namesakes.filter(({ kind, id }) => picked.some((each) => each.kind === kind && each.id === id));
    return (chosen.length ? chosen : namesakes.slice(0, 1)).map(({ kind, id }) => ({ kind, id }));
  });
}
