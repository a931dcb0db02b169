import { Gauge, LogOut, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok } from "../api/client";
import { useLoad } from "../api/useLoad";
import { go } from "../route";
import { Guests } from "../shared/Guests";
import { t as shared } from "../shared/texts";
import { myId } from "../state/people";
import { inRoom, isFurther, isManaged, isRunByMe, myAddress, type Room, refreshRoom, titleOf } from "../state/rooms";
import { common } from "../texts/common";
import { t } from "../texts/rooms";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Form, TextField } from "../ui/Form";
import { Members, removeMember } from "./Members";
import { RoomBots } from "./RoomBots";

export function Details({ room }: { room: Room }) {
  const [asked, ask] = useState<"leave" | "delete">();
  const [params, task, mayManage] = [inRoom(room.id), room.task, isManaged(room) && isRunByMe(room)];

  async function rename(fields: FormData) {
    await ok(api.PATCH("/api/v1/rooms/{room}", { params, body: { name: String(fields.get("name")) } }));
    await refreshRoom(room.id);
  }

  async function part() {
    await (asked === "leave" ? removeMember(room, myId()) : ok(api.DELETE("/api/v1/rooms/{room}", { params })));
    go();
    await refreshRoom(room.id);
  }

  return (
    <div class="side-panel-body">
      {mayManage && (
        <Form key={room.name} class="field-row" onSubmit={rename}>
          <TextField label={t.roomName} name="name" initial={room.name} />
          <Button type="submit">{common.save}</Button>
        </Form>
      )}
      {task && (
        <Button icon={Gauge} onClick={() => go("console", "tasks", task)}>
          {t.showTask}
        </Button>
      )}
      <Members room={room} mayManage={mayManage} />
      {mayManage && room.kind === "group" && myAddress.value && <Guests room={room} />}
      {mayManage && room.members.some(({ home }) => home) && <LentBots room={room} />}
      {!room.home && <RoomBots room={room} />}
      {isManaged(room) && (
        <div class="row">
          <Button icon={LogOut} onClick={() => ask("leave")}>
            {t.leave}
          </Button>
          {mayManage && (
            <Button kind="danger" icon={Trash2} onClick={() => ask("delete")}>
              {t.delete}
            </Button>
          )}
        </div>
      )}
      {isFurther(room) && (
        <Button kind="danger" icon={Trash2} onClick={() => ask("delete")}>
          {t.deleteConversation}
        </Button>
      )}
      {asked && (
        <Confirm title={titleOf(room)} action={t[asked]} onConfirm={part} onClose={() => ask(undefined)}>
          {asked === "leave" ? (room.home ? shared : t).leaveWarning : t.deleteWarning}
        </Confirm>
      )}
    </div>
  );
}

/** Few rooms have guests, so this comes with the console. A chunk of its own would make the first load larger. */
function LentBots({ room }: { room: Room }) {
  const { data } = useLoad(() => import("../console"));
  return data ? <data.GuestBots room={room} /> : null;
}
