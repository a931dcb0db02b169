import { MessageCircle, SearchX, Star } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Directory } from "../directory/Directory";
import { standing } from "../directory/texts";
import { CONCIERGE, maySearch, refreshBots } from "../state/bots";
import type { Mentionable } from "../state/mentions";
import { detailOf, distinctName, myId, others, refreshPeople, usePeopleChanges } from "../state/people";
import { enter } from "../state/rooms";
import { t } from "../texts/rooms";
import { Avatar, BotAvatar } from "../ui/Avatar";
import { IconButton } from "../ui/Button";
import { Item, List, Section } from "../ui/List";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

interface Entry extends Mentionable {
  isOwner?: boolean;
  isContact: boolean;
  /** Of another deployment's bot. */
  standing?: string;
}

export function ContactsPage() {
  const load = useLoad(everyone);
  usePeopleChanges(load.reload);
  const [filter, setFilter] = useState("");
  const matches = ({ name, card = "" }: Entry) => `${name} ${card}`.toLowerCase().includes(filter.trim().toLowerCase());
  const actions = (offer: Schemas["Offer"]) => {
    const isContact = !!load.data?.some(({ id }) => id === offer.name);
    return <Actions entry={{ ...reference(offer), isContact }} onChange={load.reload} />;
  };
  return (
    <Page title={t.contacts}>
      <input
        type="search"
        aria-label={t.findSomeone}
        placeholder={t.findSomeone}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <Loaded load={load}>{(entries) => <Sections entries={entries.filter(matches)} onChange={load.reload} />}</Loaded>
      {maySearch.value && <Directory actions={actions} />}
    </Page>
  );
}

function Sections({ entries, onChange }: { entries: Entry[]; onChange: () => void }) {
  if (entries.length === 0) return <Empty icon={SearchX} title={t.nobodyFound} />;
  const sections = [
    { title: t.yourContacts, listed: entries.filter(({ isContact }) => isContact) },
    { title: t.people, listed: entries.filter(({ kind }) => kind === "person") },
    { title: t.bots, listed: entries.filter(({ kind, standing }) => kind === "bot" && !standing) },
  ];
  return sections
    .filter(({ listed }) => listed.length > 0)
    .map(({ title, listed }) => (
      <Section key={title} title={title}>
        <List>
          {listed.map((entry) => (
            <Row key={`${entry.kind} ${entry.id}`} entry={entry} onChange={onChange} />
          ))}
        </List>
      </Section>
    ));
}

function Row({ entry, onChange }: { entry: Entry; onChange: () => void }) {
  const { kind, id, name, card, isOwner, standing } = entry;
  const picture = kind === "bot" ? <BotAvatar name={id} /> : <Avatar id={id} name={name} />;
  return (
    <Item picture={picture} name={name} badge={standing ?? (isOwner && t.owner)} detail={card}>
      <Actions entry={entry} onChange={onChange} />
    </Item>
  );
}

function Actions({ entry: { kind, id, name, isContact }, onChange }: { entry: Entry; onChange: () => void }) {
  async function toggle() {
    const [route, params] = ["/api/v1/contacts/{kind}/{contact}", { path: { kind, contact: id } }] as const;
    await ok(isContact ? api.DELETE(route, { params }) : api.PUT(route, { params }));
    onChange();
  }

  async function chat() {
    const opening =
      kind === "bot"
        ? api.POST("/api/v1/bot-chats", { body: { bot: id } })
        : api.POST("/api/v1/direct-chats", { body: { person: id } });
    await enter(await ok(opening));
  }

  return (
    <>
      <IconButton icon={Star} label={t.keepInContacts(name)} pressed={isContact} onClick={toggle} />
      <IconButton icon={MessageCircle} label={t.chatWith(name)} onClick={chat} />
    </>
  );
}

function reference(offer: Schemas["Offer"]) {
  return { kind: "bot" as const, id: offer.name, name: offer.name, card: offer.card, standing: standing(offer) };
}

/** The bots of one's own room are those that one can talk to. */
async function everyone(): Promise<Entry[]> {
  const [{ contacts, references }, bots] = await Promise.all([
    ok(api.GET("/api/v1/contacts")),
    refreshBots(myId()),
    refreshPeople(),
  ]);
  const usable = bots.filter(({ name, home, state }) => state === "usable" && !home && name !== CONCIERGE);
  return [
    ...others().map((person) => ({
      kind: "person" as const,
      id: person.id,
      name: distinctName(person),
      card: detailOf(person),
      isOwner: person.owner,
    })),
    ...usable.map(({ name, card }) => ({ kind: "bot" as const, id: name, name, card })),
    ...references.map(reference),
  ].map((entry) => ({ ...entry, isContact: contacts.some(({ kind, id }) => kind === entry.kind && id === entry.id) }));
}
