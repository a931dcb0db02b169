import { Plus, ShieldCheck, UserMinus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { removeGuest } from "../shared/Guests";
import { labelOf } from "../shared/texts";
import { myId } from "../state/people";
import { isManaged, nameIn, type Room, refreshRoom } from "../state/rooms";
import { t } from "../texts/rooms";
import { Avatar } from "../ui/Avatar";
import { Button, IconButton } from "../ui/Button";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Item, List, Section } from "../ui/List";
import { PeoplePicker, pickedPeople } from "./PeoplePicker";

const MEMBER = "/api/v1/rooms/{room}/members/{account}";

export function Members({ room, mayManage }: { room: Room; mayManage: boolean }) {
  const [isAdding, setAdding] = useState(false);

  async function add(fields: FormData) {
    for (const account of pickedPeople(fields)) await seat(room, account, "member");
    setAdding(false);
  }

  const action = mayManage && (
    <Button small icon={Plus} onClick={() => setAdding(true)}>
      {t.addPeople}
    </Button>
  );
  return (
    <Section title={t.members} action={action}>
      <List>
        {room.members.map((member) => (
          <Member key={member.id} room={room} member={member} mayManage={mayManage && member.id !== myId()} />
        ))}
      </List>
      {isAdding && (
        <Dialog title={t.addPeople} onClose={() => setAdding(false)}>
          <Form onSubmit={add}>
            <PeoplePicker except={room.members.map(({ id }) => id)} />
            <div class="actions">
              <Button kind="primary" type="submit">
                {t.add}
              </Button>
            </div>
          </Form>
        </Dialog>
      )}
    </Section>
  );
}

function Member({ room, member, mayManage }: { room: Room; member: Schemas["Member"]; mayManage: boolean }) {
  const [{ id, role, home }, name] = [member, nameIn(room, member.id)];
  const [isRemoving, setRemoving] = useState(false);
  const label = t.remove(labelOf({ name, home }));
  const remove = () => (home ? removeGuest : removeMember)(room, id).then(() => refreshRoom(room.id));
  return (
    <Item
      picture={<Avatar id={id} name={name} size={30} />}
      name={name}
      badge={home ?? (isManaged(room) && role === "admin" && t.admin)}
      detail={home ? id : undefined}
    >
      {mayManage && (
        <>
          {!home && (
            <IconButton
              icon={ShieldCheck}
              label={t.makeAdmin(name)}
              pressed={role === "admin"}
              onClick={() => seat(room, id, role === "admin" ? "member" : "admin")}
            />
          )}
          <IconButton icon={UserMinus} label={label} onClick={() => setRemoving(true)} />
          {isRemoving && (
            <Confirm title={label} action={t.removeMember} onConfirm={remove} onClose={() => setRemoving(false)}>
              {t.removeWarning}
            </Confirm>
          )}
        </>
      )}
    </Item>
  );
}

export async function removeMember(room: Room, account: string): Promise<void> {
  await ok(api.DELETE(MEMBER, { params: { path: { room: room.id, account } } }));
}

async function seat(room: Room, account: string, role: Schemas["Member"]["role"]): Promise<void> {
  await ok(api.PUT(MEMBER, { params: { path: { room: room.id, account } }, body: { role } }));
  await refreshRoom(room.id);
}
