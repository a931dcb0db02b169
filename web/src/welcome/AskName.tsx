import { useState } from "preact/hooks";
import { me } from "../api/client";
import { recall, remember } from "../preferences/storage";
import { FIRST_OWNER, LONGEST_NAME, myId, rename } from "../state/people";
import { privately } from "../state/session";
import { common } from "../texts/common";
import { Button } from "../ui/Button";
import { Form, TextField } from "../ui/Form";
import { t } from "./texts";
import "./welcome.css";

/** What the server calls the first owner, who is the only one to get an account without giving a name. */
const UNNAMED = "Owner";

/** It takes no focus and covers nothing, so the owner can chat at once. */
export function AskName() {
  const key = privately("asked-name");
  const [wasAsked, setAsked] = useState(() => recall<boolean>(key));
  if (wasAsked || myId() !== FIRST_OWNER || me.value?.name !== UNNAMED) return null;

  function close() {
    remember(key, true);
    setAsked(true);
  }

  return (
    <section class="ask-name" aria-label={t.welcome}>
      <Form class="ask-name-form" onSubmit={(fields) => rename(String(fields.get("name"))).then(close)}>
        <TextField label={t.askName} name="name" most={LONGEST_NAME} />
        <Button kind="primary" type="submit">
          {common.save}
        </Button>
        <Button kind="quiet" onClick={close}>
          {t.later}
        </Button>
      </Form>
    </section>
  );
}
