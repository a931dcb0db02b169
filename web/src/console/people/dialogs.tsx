import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Secret } from "../../ui/Secret";
import { toast } from "../../ui/toasts";
import { moment } from "../parts/figures";
import { t } from "./texts";

type Link = Schemas["Link"];

export function Invite({ onClose }: { onClose: () => void }) {
  const [owner, setOwner] = useState(false);
  const [link, setLink] = useState<Link>();
  const invite = async () => setLink(await ok(api.POST("/api/v1/account-invitations", { body: { owner } })));
  return (
    <Dialog title={t.inviteTitle} onClose={onClose}>
      {link ? (
        <Shown link={link} />
      ) : (
        <>
          <p class="muted">{t.inviteHint}</p>
          <label class="row">
            <input type="checkbox" checked={owner} onChange={(event) => setOwner(event.currentTarget.checked)} />
            {t.asOwner}
          </label>
          <div class="actions">
            <Button kind="primary" onClick={invite}>
              {t.makeLink}
            </Button>
          </div>
        </>
      )}
    </Dialog>
  );
}

interface Props {
  account: Schemas["Person"];
  onChange: () => void;
  onRemove: () => void;
  onClose: () => void;
}

export function Manage({ account, onChange, onRemove, onClose }: Props) {
  const params = { path: { account: account.id } };
  const [link, setLink] = useState<Link>();

  async function changeRole() {
    await ok(api.PATCH("/api/v1/accounts/{account}", { params, body: { owner: !account.owner } }));
    onChange();
  }

  async function makeLink() {
    setLink(await ok(api.POST("/api/v1/accounts/{account}/links", { params })));
  }

  async function signOut() {
    await ok(api.DELETE("/api/v1/accounts/{account}/sign-ins", { params }));
    setLink(undefined);
    toast(t.signedOut(account.name));
  }

  return (
    <Dialog title={account.name} onClose={onClose}>
      <Option title={t.role} hint={t.roleHint}>
        <Button small onClick={changeRole}>
          {account.owner ? t.dismiss : t.appoint}
        </Button>
      </Option>
      <Option title={t.signInLink} hint={t.signInHint}>
        <Button small onClick={makeLink}>
          {t.makeLink}
        </Button>
      </Option>
      {link && <Shown link={link} />}
      <Option title={t.signOut} hint={t.signOutHint}>
        <Button small onClick={signOut}>
          {t.signOutAction}
        </Button>
      </Option>
      <Option title={t.remove} hint={t.removeHint}>
        <Button small kind="danger" onClick={onRemove}>
          {t.remove}
        </Button>
      </Option>
    </Dialog>
  );
}

function Option({ title, hint, children }: { title: string; hint: string; children: ComponentChildren }) {
  return (
    <div class="row">
      <div class="grow">
        <p class="console-name">{title}</p>
        <p class="muted">{hint}</p>
      </div>
      {children}
    </div>
  );
}

function Shown({ link }: { link: Link }) {
  return (
    <>
      <Secret label={t.link} value={link.url} />
      <p class="muted" role="status">
        {t.worksOnce(moment(link.expires_at))}
      </p>
    </>
  );
}
