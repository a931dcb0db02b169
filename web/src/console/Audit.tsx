import { signal } from "@preact/signals";
import { RefreshCw, SearchX } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { api, ok } from "../api/client";
import { localised } from "../preferences/language";
import { IconButton } from "../ui/Button";
import { Empty } from "../ui/states";
import { Events } from "./parts/Events";
import { asQuery, Filters, Period, Typed } from "./parts/filters";
import { Heading } from "./parts/layout";
import { usePeople } from "./parts/names";
import { Paged, usePages } from "./parts/paging";
import { titles, words } from "./parts/texts";

const t = localised(
  {
    hint: "What happened, newest first. Events hold ids and reasons, and never anyone's words.",
    event: "Event",
    name: "Name",
    id: "Id",
    empty: "No event matches",
  },
  {
    hint: "发生过的事，最新的在前。事件只包含 ID 和原因，不包含任何人的消息内容。",
    event: "事件",
    name: "名称",
    id: "ID",
    empty: "没有匹配的事件",
  },
);

const filter = signal({ event: "", person: "", bot: "", task: "", period: "" });

export function Audit() {
  const people = usePeople();
  const key = JSON.stringify(filter.value);
  const given = useMemo(() => asQuery(filter.value), [key]);
  const pages = usePages(async (cursor) => {
    const { events, next } = await ok(api.GET("/api/v1/audit", { params: { query: { ...given, cursor } } }));
    return { items: events, next };
  }, key);
  return (
    <>
      <Heading title={titles.audit} hint={t.hint}>
        <IconButton icon={RefreshCw} label={words.refresh} onClick={pages.reload} />
      </Heading>
      <Filters>
        <Typed of={filter} name="event" label={t.event} example="paused" />
        <Typed of={filter} name="person" label={words.person} example={t.name} options={people} />
        <Typed of={filter} name="bot" label={words.bot} example={t.name} />
        <Typed of={filter} name="task" label={words.task} example={t.id} />
        <Period of={filter} />
      </Filters>
      <Paged pages={pages} empty={<Empty icon={SearchX} title={t.empty} />}>
        {(events) => <Events events={events} />}
      </Paged>
    </>
  );
}
