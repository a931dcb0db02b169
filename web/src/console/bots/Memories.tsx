import { useSignal } from "@preact/signals";
import { Brain, Pencil, Plus, Share2, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { Button, IconButton } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { Empty } from "../../ui/states";
import type { Options } from "../parts/Combobox";
import { Lines } from "../parts/fields";
import { Filters, Typed } from "../parts/filters";
import { personIdIn, roomKeyIn } from "../parts/ids";
import { When } from "../parts/layout";
import { useNames } from "../parts/names";
import { Paged, usePages } from "../parts/paging";
import { Picker } from "../parts/pickers";
import { SaveDialog } from "../parts/SaveDialog";
import { words } from "../parts/texts";
import type { Bot } from "./definition";
import { shared } from "./texts";

type Memory = Schemas["Memory"];

const SHARED = "shared";
const LONGEST = 500;
const WHOLE_ROOM = /^(shared|[a-z]+:[\w@.-]+(:[\w.-]+){1,2})$/;

const t = localised(
  {
    hint: "What it learns in a room stays there unless you share it. A memory about a person is used only for their requests.",
    off: "Its memory is turned off, so it neither reads nor adds to these.",
    add: "Add a memory",
    edit: "Edit the memory",
    share: "Share with all rooms",
    delete: "Delete the memory",
    text: "Memory",
    room: "Room",
    name: "Name",
    roomHint: "Type one that is not listed as platform:installation:room, such as slack:T012AB3CD:C012AB3CD.",
    personHint: "Whom it is about, or nobody. For someone who is not listed, type their id, such as U012AB3CD.",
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
    name: "名称",
    roomHint: "列表中没有的房间，请按“平台:安装:房间”输入，例如 slack:T012AB3CD:C012AB3CD。",
    personHint: "这条记忆关于谁，可以留空。列表中没有的人，请输入其 ID，例如 U012AB3CD。",
    allRooms: "所有房间",
    about: (name: string) => `关于 ${name}`,
    empty: "这里没有记忆",
  },
);

export function Memories({ bot }: { bot: Bot }) {
  const filter = useSignal({ room: "", person: "" });
  const [action, act] = useState<{ verb: "add" } | { verb: "edit" | "share" | "delete"; memory: Memory }>();
  const path = { bot: bot.name };
  const room = WHOLE_ROOM.test(filter.value.room) ? filter.value.room : undefined;
  const wanted = { room, person: filter.value.person || undefined };
  const pages = usePages(async (cursor) => {
    const params = { path, query: { ...wanted, cursor } };
    const { memories, next } = await ok(api.GET("/api/v1/bots/{bot}/memories", { params }));
    return { items: memories, next };
  }, JSON.stringify(wanted));
  const listed = pages.data?.items ?? [];
  const names = useNames(listed.map(({ person }) => person));
  const { people } = names;
  const theirs = listed.flatMap(({ room }) =>
    room !== SHARED && WHOLE_ROOM.test(room) ? [[room, names.room(room)]] : [],
  );
  const rooms: Options = { [SHARED]: t.allRooms, ...Object.fromEntries(theirs), ...names.rooms };
  const roomName = (key: string) => rooms[key] ?? names.room(key);
  // A part of a room's name is no key, so it narrows what has been loaded.
  const isInRoom = (memory: Memory) =>
    !!room || roomName(memory.room).toLowerCase().includes(filter.value.room.toLowerCase());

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
        <Typed of={filter} name="room" label={t.room} example={t.name} options={rooms} />
        <Typed of={filter} name="person" label={words.person} example={t.name} options={people} />
      </Filters>
      <Paged pages={pages} empty={<Empty icon={Brain} title={t.empty} />}>
        {(memories) =>
          !memories.some(isInRoom) ? (
            <Empty icon={Brain} title={t.empty} />
          ) : (
            <ul class="console-list">
              {memories.filter(isInRoom).map((memory) => (
                <li key={memory.room + memory.id} class="console-row wrapping">
                  <div class="grow">
                    <p>{memory.text}</p>
                    <p class="console-title muted">
                      <span class={memory.room === SHARED ? "badge accent" : undefined}>{roomName(memory.room)}</span>
                      {memory.person && <span class="badge">{t.about(names.person(memory.person))}</span>}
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
          )
        }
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
  names?: { rooms: Options; people: Options };
  save: (memory: Schemas["NewMemory"]) => unknown;
  onClose: () => void;
}

function Writing({ title, first, names, save, onClose }: WritingProps) {
  const [text, setText] = useState(first.text ?? "");
  const [room, setRoom] = useState(first.room);
  const [person, setPerson] = useState("");
  return (
    <SaveDialog title={title} onSave={() => save({ text, room, person })} onClose={onClose}>
      <Lines required name="text" label={t.text} rows={4} most={LONGEST} value={text} onInput={setText} />
      {names && (
        <>
          <Picker
            required
            name="room"
            options={names.rooms}
            idIn={roomKeyIn}
            label={t.room}
            hint={t.roomHint}
            value={room}
            onChange={setRoom}
          />
          <Picker
            name="person"
            options={names.people}
            idIn={personIdIn}
            label={words.person}
            hint={t.personHint}
            value={person}
            onChange={setPerson}
          />
        </>
      )}
    </SaveDialog>
  );
}
