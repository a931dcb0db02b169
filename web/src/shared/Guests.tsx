import { RotateCw, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok } from "../api/client";
import { useLoad } from "../api/useLoad";
import { inRoom, type Room } from "../state/rooms";
import { explainProblem } from "../texts/errors";
import { fullTime } from "../texts/formats";
import { Avatar } from "../ui/Avatar";
import { Button, IconButton } from "../ui/Button";
import { Form, TextField } from "../ui/Form";
import { Item, List, Section } from "../ui/List";
import { t } from "./texts";

const GUEST = "/api/v1/rooms/{room}/guests/{address}";
const LONGEST_ADDRESS = 100;

/** For a group's admins: inviting by address, and the invitations that are open. */
export function Guests({ room }: { room: Room }) {
  const { data, reload } = useLoad(
    () => ok(api.GET("/api/v1/rooms/{room}/guests", { params: inRoom(room.id) })),
    room.members.map(({ id }) => id).join(),
  );

  const [sent, setSent] = useState(0);

  async function invite(address: string) {
    await ok(api.PUT(GUEST, { params: { path: { room: room.id, address } } }));
    reload();
  }

  async function submit(fields: FormData) {
    await invite(String(fields.get("address")).trim());
    setSent(sent + 1); // a new form is an empty one
  }

  return (
    <Section title={t.guests}>
      <Form key={sent} class="field-row" onSubmit={submit}>
        <TextField label={t.address} name="address" pattern="\s*[^@\s]+@[^@\s]+\s*" most={LONGEST_ADDRESS} />
        <Button type="submit">{t.invite}</Button>
      </Form>
      <p class="muted">{t.addressHint}</p>
      <List>
        {data?.invited.map(({ address, expires_at, failure }) => (
          <Item
            key={address}
            picture={<Avatar id={address} name={address} size={30} />}
            name={address}
            detail={failure ? t.notDelivered(explainProblem(failure)) : t.invitedUntil(fullTime(expires_at))}
          >
            {failure && <IconButton icon={RotateCw} label={t.inviteAgain(address)} onClick={() => invite(address)} />}
            <IconButton icon={X} label={t.withdraw(address)} onClick={() => removeGuest(room, address).then(reload)} />
          </Item>
        ))}
      </List>
    </Section>
  );
}

export async function removeGuest(room: Room, address: string): Promise<void> {
  await ok(api.DELETE(GUEST, { params: { path: { room: room.id, address } } }));
}
