import { useEffect, useState } from "preact/hooks";
import { ApiError, me } from "../api/client";
import { redirect } from "../route";
import { LONGEST_NAME } from "../state/people";
import { signIn } from "../state/session";
import { t } from "../texts/entrance";
import { explain } from "../texts/errors";
import { Button } from "../ui/Button";
import { Form, TextField } from "../ui/Form";
import { Gate } from "./Gate";
import { isBackFromProvider } from "./provider";
import { SignedOut } from "./SignedOut";

const CODE = /^[0-9a-f]{48}$/;

/** It takes a click, so that neither a link scanner nor a stranger's page can use a link in someone's browser. */
export function Redeem({ code, isNew }: { code: string; isNew: boolean }) {
  const [error, setError] = useState<unknown>();
  const [needsName, setNeedsName] = useState(isNew);

  async function redeem(name?: string) {
    try {
      await signIn(code, name);
    } catch (failure) {
      if (failure instanceof ApiError && failure.code === "name_needed") setNeedsName(true);
      else if (failure instanceof ApiError && failure.code === "invalid")
        throw failure; // the form shows it at its field
      else setError(failure);
    }
  }

  useEffect(() => {
    if (isBackFromProvider && !me.value) redeem();
  }, []);

  if (!CODE.test(code) || (error instanceof ApiError && error.code === "link_spent")) {
    return <SignedOut refusal="link_spent" />;
  }
  return (
    <Gate title={needsName ? t.joinTitle : t.enterTitle}>
      <p class="muted">{needsName ? t.joinLead : t.enterLead}</p>
      {me.value && <p class="gate-note">{t.replaces(me.value.name)}</p>}
      {error !== undefined && (
        <p class="gate-note" role="alert">
          {explain(error)}
        </p>
      )}
      <Form onSubmit={(fields) => redeem(fields.get("name")?.toString())}>
        {needsName && <TextField label={t.yourName} name="name" most={LONGEST_NAME} />}
        <Button kind="primary" type="submit">
          {needsName ? t.join : t.enter}
        </Button>
      </Form>
      {me.value && <Button onClick={() => redirect()}>{t.stay(me.value.name)}</Button>}
    </Gate>
  );
}
