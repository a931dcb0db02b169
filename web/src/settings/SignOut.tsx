import { LogOut } from "lucide-preact";
import { useState } from "preact/hooks";
import { recallAll } from "../preferences/storage";
import { FIRST_OWNER, myId } from "../state/people";
import { privately, signOut } from "../state/session";
import { outbox } from "../sync/outbox";
import { recallInEveryTab } from "../sync/recalls";
import { listed } from "../texts/formats";
import { t } from "../texts/settings";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";

/** Asks first if something would be lost. */
export function SignOut() {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button icon={LogOut} onClick={() => (losses() ? setAsking(true) : leave("current"))}>
        {t.signOut}
      </Button>
      {isAsking && (
        <Confirm
          title={t.signOutTitle}
          action={t.signOut}
          onConfirm={() => leave("current")}
          onClose={() => setAsking(false)}
        >
          {losses() ?? t.nothingLost}
        </Confirm>
      )}
    </>
  );
}

export function SignOutEverywhere() {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button small kind="danger" onClick={() => setAsking(true)}>
        {t.signOutEverywhere}
      </Button>
      {isAsking && (
        <Confirm
          title={t.everywhereTitle}
          action={t.signOutEverywhere}
          onConfirm={() => leave("all")}
          onClose={() => setAsking(false)}
        >
          {t.everywhereLead} {myId() === FIRST_OWNER ? t.firstOwnersWayBack : t.wayBack} {losses()}
        </Confirm>
      )}
    </>
  );
}

/** Names what only this browser has, and forgets on signing out. */
function losses(): string | undefined {
  const kept = (kind: string) => recallAll(privately(kind, "")).length;
  const counts = [
    [outbox.value.length, t.unsentMessages],
    [kept("draft"), t.drafts],
    [kept("bot"), t.unsavedBots],
  ] as const;
  const named = counts.flatMap(([count, name]) => (count ? name(count) : []));
  return named.length ? t.willBeLost(listed(named)) : undefined;
}

/** A failed recall stops this once, since the next page could neither say so nor try again. */
async function leave(which: "current" | "all"): Promise<void> {
  if (await recallInEveryTab()) await signOut(which);
}
