import { api, ok, type Schemas } from "../../api/client";
import { listed } from "../../texts/formats";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { toast } from "../../ui/toasts";
import { platformTitle } from "../parts/texts";
import { t } from "./texts";

const WEB = "web";

/** Also undoes a removal. */
export const letIn = (identity: string) => ok(api.PUT("/api/v1/people/{identity}", { params: { path: { identity } } }));

interface Props {
  person: Schemas["Identity"];
  onChange: () => void;
  onClose: () => void;
}

/** Only the web chat's owners can be dismissed here. A platform's are named by its configuration or installation. */
export function RestoreOwner({ person: { identity, name, linked, owner_on }, onChange, onClose }: Props) {
  const platforms = owner_on.filter((each) => each !== WEB).map(platformTitle);
  const account = [identity, ...linked].find((each) => each.startsWith(`${WEB}:`))?.slice(WEB.length + 1);
  const dismissible = owner_on.includes(WEB) ? account : undefined;

  async function restore(dismissed?: string) {
    await letIn(identity);
    if (dismissed) {
      await ok(
        api.PATCH("/api/v1/accounts/{account}", { params: { path: { account: dismissed } }, body: { owner: false } }),
      );
    }
    toast((dismissed && !platforms.length ? t.mayAsk : t.mayAskAsOwner)(name));
    onChange();
    onClose();
  }

  return (
    <Dialog title={t.restoreOne(name)} onClose={onClose}>
      {dismissible && <p class="muted">{t.wasOwnerHere(name)}</p>}
      {platforms.length > 0 && <p class="muted">{t.ownerAgainOn(name, listed(platforms))}</p>}
      <div class="actions">
        <Button onClick={() => restore()}>{t.restoreAsOwner}</Button>
        {dismissible && (
          <Button kind="primary" onClick={() => restore(dismissible)}>
            {t.restoreAsMember}
          </Button>
        )}
      </div>
    </Dialog>
  );
}
