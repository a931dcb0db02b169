import { useSignal } from "@preact/signals";
import { Brain, Pencil, Plus, Share2, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { Button, IconButton } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { Empty } from "../../ui/states";
import { Line, Lines } from "../parts/fields";
import { Filters, Typed } from "../parts/filters";
import { When } from "../parts/layout";
import { myRooms, usePeople, WEB_CHAT } from "../parts/names";
import { Paged, usePages } from "../parts/paging";
import { SaveDialog } from "../parts/SaveDialog";
import { words } from "../parts/texts";
import type { Bot } from "./definition";
import { shared } from "./texts";

type Memory = Schemas["Memory"];
type Names = Record<string, string>;

const SHARED = "shared";
const LONGEST = 500;
const WHOLE_ROOM = /^(shared|[a-z]+:[^:]+(:[^:]+){1,2})$/;

const t = localised(
  {
    hint: "What it learns in a room stays there unless you share it. What is about a person is read only for them.",
    off: "Its memory is turned off, so it neither reads nor adds to these.",
    add: "Add a memory",
    edit: "Edit the memory",
    share: "Share with all rooms",
    delete: "Delete the memory",
    text: "Memory",
    room: "Room",
    roomHint: "Such as slack:T012AB3CD:C012AB3CD. Write shared for all rooms.",
    personHint: "The id of whom it is about. Leave it empty for everyone.",
    allRooms: "All rooms",
    about: (name: string) => `About ${name}`,
    empty: "No memories here",
  },
  {
    hint: "它在某个房间学到的内容只留在那里，除非你将其共享。关于某人的记忆只在此人提出请求时读取。",
    off: "它的记忆已关闭，不会读取或新增这些内容。",
    add: "添加记忆",
    edit: "编辑记忆",
    share: "共享给所有房间",
    delete: "删除记忆",
    text: "记忆",
    room: "房间",
    roomHint: "例如 slack:T012AB3CD:C012AB3CD。填写 shared 表示所有房间。",
    personHint: "相关人员的 ID。留空表示适用于所有人。",
    allRooms: "所有房间",
    about: (name: string) => `关于 ${name}`,
    empty: "这里没有记忆",
  },
);

export function Memories({ bot }: { bot: Bot }) {
  const filter = useSignal({ room: "", person: "" });
  const [action, act] = useState<{ verb: "add" } | { verb: "edit" | "share" | "delete"; memory: Memory }>();
  const [path, people] = [{ bot: bot.name }, usePeople()];
  const room = WHOLE_ROOM.test(filter.value.room) ? filter.value.room : undefined;
  const wanted = { room, person: filter.value.person || undefined };
  const pages = usePages(async (cursor) => {
    const params = { path, query: { ...wanted, cursor } };
    const { memories, next } = await ok(api.GET("/api/v1/bots/{bot}/memories", { params }));
    return { items: memories, next };
  }, JSON.stringify(wanted));
  const rooms: Names = {
    ...Object.fromEntries(pages.data?.items.map(({ room }) => [room, room]) ?? []),
    ...myRooms(`${WEB_CHAT}:`),
    [SHARED]: t.allRooms,
  };

  const which = ({ id, room }: Memory) => ({ path: { ...path, memory: id }, query: { room } });
  const close = () => act(undefined);
  const done = (request: Promise<unknown>) => request.then(close).finally(pages.reload);
  const add = (body: Schemas["NewMemory"]) =>
    done(ok(api.POST("/api/v1/bots/{bot}/memories", { params: { path }, body })));
  const edit = (memory: Memory, text: string) =>
    done(ok(api.PATCH("/api/v1/bots/{bot}/memories/{memory}", { params: which(memory), body: { text } })));
  const share = (memory: Memory) =>
    done(ok(api.POST("/api/v1/bots/{bot}/memories/{memory}/share", { params: which(memory) })));
  const forget = (memory: Memory) =>
    done(ok(api.DELETE("/api/v1/bots/{bot}/memories/{memory}", { params: which(memory) })));

  return (
    <>
      <div class="console-heading">
        <p class="grow muted">{t.hint}</p>
        <Button icon={Plus} onClick={() => act({ verb: "add" })}>
          {t.add}
        </Button>
      </div>
      {!bot.definition.memory && <p class="console-note">{t.off}</p>}
      <Filters>
        <Typed of={filter} name="room" label={t.room} example="slack:T012AB3CD:C012AB3CD" options={rooms} />
        <Typed of={filter} name="person" label={words.person} example="U012AB3CD" options={people} />
      </Filters>
      <Paged pages={pages} empty={<Empty icon={Brain} title={t.empty} />}>
        {(memories) => (
          <ul class="console-list">
            {memories.map((memory) => (
              <li key={memory.room + memory.id} class="console-row wrapping">
                <div class="grow">
                  <p>{memory.text}</p>
                  <p class="console-title muted">
                    <span class={memory.room === SHARED ? "badge accent" : undefined}>{rooms[memory.room]}</span>
                    {memory.person && <span class="badge">{t.about(people[memory.person] ?? memory.person)}</span>}
                    <When at={memory.at} />
                  </p>
                </div>
                <div class="actions">
                  {memory.room !== SHARED && (
                    <IconButton icon={Share2} label={t.share} onClick={() => act({ verb: "share", memory })} />
                  )}
                  <IconButton icon={Pencil} label={t.edit} onClick={() => act({ verb: "edit", memory })} />
                  <IconButton icon={Trash2} label={t.delete} onClick={() => act({ verb: "delete", memory })} />
                </div>
              </li>
            ))}
          </ul>
        )}
      </Paged>
      {action?.verb === "add" && (
        <Writing title={t.add} first={{ room: room ?? SHARED }} names={{ rooms, people }} save={add} onClose={close} />
      )}
      {action?.verb === "edit" && (
        <Writing title={t.edit} first={action.memory} save={({ text }) => edit(action.memory, text)} onClose={close} />
      )}
      {(action?.verb === "share" || action?.verb === "delete") && (
        <Confirm
          title={t[action.verb]}
          action={action.verb === "share" ? t.share : shared.delete}
          onConfirm={() => (action.verb === "share" ? share : forget)(action.memory)}
          onClose={close}
        >
          {action.memory.text}
        </Confirm>
      )}
    </>
  );
}

interface WritingProps {
  title: string;
  first: { room: string; text?: string };
  /** Given if its room and its person are still to be chosen. */
  names?: { rooms: Names; people: Names };
  save: (memory: Schemas["NewMemory"]) => unknown;
  onClose: () => void;
}

function Writing({ title, first, names, save, onClose }: WritingProps) {
  const [text, setText] = useState(first.text ?? "");
  const [room, setRoom] = useState(first.room);
  const [person, setPerson] = useState("");
  return (
    <SaveDialog title={title} onSave={() => save({ text, room: room.trim(), person: person.trim() })} onClose={onClose}>
      <Lines label={t.text} rows={4} most={LONGEST} value={text} onInput={setText} />
      {names && (
        <>
          <Line label={t.room} hint={t.roomHint} value={room} onInput={setRoom} />
          <Line label={words.person} hint={t.personHint} value={person} onInput={setPerson} />
        </>
      )}
    </SaveDialog>
  );
}
