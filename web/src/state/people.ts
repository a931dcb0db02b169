import { batch, computed, signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, me, ok, type Schemas } from "../api/client";
import { everyPage } from "../api/everyPage";
import { coalesced } from "../sync/coalesced";
import { fullTime } from "../texts/formats";
import { t } from "../texts/rooms";

export type Person = Schemas["Person"];

/** The account of whoever has the deployment's credentials. */
export const FIRST_OWNER = "owner";

export const LONGEST_NAME = 60;

export const people = signal<ReadonlyMap<string, Person>>(new Map());

/** Those whom the directory was asked about. One who has been removed stays in rooms, but not in it. */
const sought = new Set<string>();

export const refreshPeople = coalesced(async () => {
  const found = await everyPage(async (cursor) => {
    const page = await ok(api.GET("/api/v1/accounts", { params: { query: { cursor } } }));
    return { items: page.people, next: page.next };
  });
  found.sort((one, other) => one.name.localeCompare(other.name));
  batch(() => {
    people.value = new Map(found.map((person) => [person.id, person]));
    const mine = people.value.get(myId());
    if (mine && JSON.stringify(mine) !== JSON.stringify(me.value)) me.value = mine;
  });
});

/** Of the list of people, as the last poll gave it. */
const peopleRevision = signal<string>();

/** Reads the list again if the server says that it has changed. */
export async function followPeople(revision: string): Promise<void> {
  if (revision === peopleRevision.value) return;
  await refreshPeople();
  peopleRevision.value = revision;
}

/** For a page that has loaded something about people, and has to load it again. */
export function usePeopleChanges(onChange: () => void): void {
  const shown = useRef(peopleRevision.value);
  useEffect(() => {
    if (shown.current !== peopleRevision.value) onChange();
    shown.current = peopleRevision.value;
  }, [peopleRevision.value]);
}

export async function getToKnow(accounts: string[]): Promise<void> {
  if (accounts.every((id) => people.value.has(id) || sought.has(id))) return;
  await refreshPeople();
  for (const id of accounts) sought.add(id);
}

/** Names that look alike are the same, and a tag that someone has typed into theirs does not count. */
const likenessOf = (name: string) => name.normalize("NFKC").replace(/#.*/, "").trim().toLowerCase();

const bearers = computed(() => {
  const counts = new Map<string, number>();
  for (const { name } of people.value.values()) counts.set(likenessOf(name), (counts.get(likenessOf(name)) ?? 0) + 1);
  return counts;
});

export const hasNamesake = ({ name }: Person) => (bearers.value.get(likenessOf(name)) ?? 0) > 1;

/** A person's name as it is shown: with their tag, if someone else has the same. */
export const distinctName = (person: Person) => (hasNamesake(person) ? `${person.name}#${person.tag}` : person.name);

/** What else tells a person from their namesake, for a list that has room for it. */
export const detailOf = (person: Person) => (hasNamesake(person) ? t.joinedAt(fullTime(person.joined_at)) : undefined);

/** `otherwise` is for someone who has been removed. */
export function nameOf(account: string, otherwise = t.formerMember): string {
  const person = people.value.get(account);
  return person ? distinctName(person) : otherwise;
}

/** A message has the name that its sender had when it was read. */
export const senderName = ({ kind, id, name }: Schemas["Sender"]) => (kind === "person" ? nameOf(id, name) : name);

/** The name as it is typed in a mention, without a tag. */
export function bareNameOf(account: string): string {
  return people.value.get(account)?.name ?? t.formerMember;
}

export async function rename(name: string): Promise<void> {
  me.value = await ok(api.PATCH("/api/v1/me", { body: { name } }));
  await refreshPeople();
}

export function myId(): string {
  return me.value?.id ?? "";
}

export function others(): Person[] {
  return [...people.value.values()].filter(({ id }) => id !== myId());
}
