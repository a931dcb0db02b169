import { UserPlus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { useLinkMaking } from "../state/links";
import { fullTime } from "../texts/formats";
import { t } from "../texts/rooms";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Secret } from "../ui/Secret";

export function InviteButton() {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={UserPlus} label={t.invite} onClick={() => setOpen(true)} />
      {isOpen && <Invite onClose={() => setOpen(false)} />}
    </>
  );
}

function Invite({ onClose }: { onClose: () => void }) {
  const [link, setLink] = useState<Schemas["Link"]>();
  useLinkMaking();

  async function invite(fields: FormData) {
    setLink(await ok(api.POST("/api/v1/account-invitations", { body: { owner: fields.has("owner") } })));
  }

  return (
    <Dialog title={t.invite} onClose={onClose}>
      <p class="muted">{link ? t.invitationLasts(fullTime(link.expires_at)) : t.inviteLead}</p>
      {link ? (
        <Secret label={t.invitation} value={link.url} />
      ) : (
        <Form onSubmit={invite}>
          <label class="row">
            <input type="checkbox" name="owner" />
            {t.asOwner}
          </label>
          <div class="actions">
            <Button kind="primary" type="submit">
              {t.createLink}
            </Button>
          </div>
        </Form>
      )}
    </Dialog>
  );
}
