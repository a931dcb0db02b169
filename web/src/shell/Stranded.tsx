/** Messages that were written for a room which is gone. They stay until their author moves or discards them. */
import { computed } from "@preact/signals";
import { CircleAlert } from "lucide-preact";
import { UnsentRow } from "../messages/UnsentRow";
import { href, path } from "../route";
import { roomOf } from "../state/rooms";
import { outbox } from "../sync/outbox";
import { t } from "../texts/rooms";
import { Section } from "../ui/List";

const stranded = computed(() => outbox.value.filter(({ room }) => !roomOf(room)));

export function StrandedLinks() {
  const titles = new Map(stranded.value.map(({ room, title }) => [room, title]));
  return [...titles].map(([room, title = ""]) => (
    <a key={room} class="sidebar-link" href={href("rooms", room)} aria-current={path.value[1] === room && "page"}>
      <CircleAlert size={18} />
      <span class="grow truncated">{t.unsentIn(title)}</span>
    </a>
  ));
}

export function StrandedMessages({ room }: { room?: string }) {
  const here = stranded.value.filter((each) => each.room === room);
  if (here.length === 0) return null;
  return (
    <Section title={t.unsentIn(here[0]?.title ?? "")}>
      {here.map((each) => (
        <UnsentRow key={each.clientId} unsent={each} />
      ))}
    </Section>
  );
}
