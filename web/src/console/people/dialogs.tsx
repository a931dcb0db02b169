import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { SignOutEverywhere } from "../../settings/SignOut";
import { useLinkMaking } from "../../state/links";
import { FIRST_OWNER, myId } from "../../state/people";
import { t as settings } from "../../texts/settings";
import { Button } from "../../ui/Button";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Secret } from "../../ui/Secret";
import { toast } from "../../ui/toasts";
import { moment } from "../parts/figures";
import { t } from "./texts";

type Link = Schemas["Link"];

export function Invite({ onClose }: { onClose: () => void }) {
  const [owner, setOwner] = useState(false);
  const [link, setLink] = useState<Link>();
  useLinkMaking();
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

/** Oneself and the first owner can only be signed out. */
export function Manage({ account, onChange, onRemove, onClose }: Props) {
  const params = { path: { account: account.id } };
  const [link, setLink] = useState<Link>();
  const [isSigningOut, setSigningOut] = useState(false);
  const [isMe, isFirstOwner] = [account.id === myId(), account.id === FIRST_OWNER];
  const isChangeable = !isMe && !isFirstOwner;
  useLinkMaking();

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
    <>
      <Dialog title={account.name} onClose={onClose}>
        {isChangeable && (
          <>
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
          </>
        )}
        {link && <Shown link={link} />}
        {isMe ? (
          <>
            <p class="muted">{settings.everywhereLead}</p>
            <SignOutEverywhere />
          </>
        ) : (
          <Option title={t.signOut} hint={t.signOutHint}>
            <Button small onClick={() => setSigningOut(true)}>
              {t.signOutAction}
            </Button>
          </Option>
        )}
        {isChangeable && (
          <Option title={t.remove} hint={t.removeHint}>
            <Button small kind="danger" onClick={onRemove}>
              {t.remove}
            </Button>
          </Option>
        )}
      </Dialog>
      {isSigningOut && (
        <Confirm
          title={t.signOutOne(account.name)}
          action={t.signOutAction}
          onConfirm={signOut}
          onClose={() => setSigningOut(false)}
        >
          {t.signOutHint} {isFirstOwner && t.firstOwnersWayBack}
        </Confirm>
      )}
    </>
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
