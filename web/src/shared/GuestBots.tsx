import { Bot } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { inRoom, type Room } from "../state/rooms";
import { common } from "../texts/common";
import { Avatar, BotAvatar } from "../ui/Avatar";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Form, TextField } from "../ui/Form";
import { Item, List, Section } from "../ui/List";
import { t } from "./loanTexts";
import { labelOf } from "./texts";

const LOAN = "/api/v1/rooms/{room}/guest-bots/{address}";
const USUAL_DOLLARS = 5;

/** For a group's admins: the bots that each guest may use, and their budgets. */
export function GuestBots({ room }: { room: Room }) {
  const { data, reload } = useLoad(
    () => ok(api.GET("/api/v1/rooms/{room}/guest-bots", { params: inRoom(room.id) })),
    room.members.map(({ id }) => id).join(),
  );
  const [chosen, choose] = useState<string>();
  if (!data) return null;

  async function save(address: string, fields?: FormData) {
    const [params, bots] = [{ path: { room: room.id, address } }, fields?.getAll("bots").map(String) ?? []];
    const body = { bots, monthly_dollars: Number(fields?.get("monthly_dollars")) };
    await ok(bots.length ? api.PUT(LOAN, { params, body }) : api.DELETE(LOAN, { params }));
    choose(undefined);
    reload();
  }

  return (
    <Section title={t.title}>
      <List>
        {room.members.map(({ id, name, home }) => {
          if (!name) return null;
          const loan = data.lent.find(({ address }) => address === id);
          const label = t.botsFor(labelOf({ name, home }));
          return (
            <Item
              key={id}
              picture={<Avatar id={id} name={name} size={30} />}
              name={name}
              badge={home ?? undefined}
              detail={loan ? `${t.used(loan.used_dollars, loan.monthly_dollars)} · ${loan.bots.join(", ")}` : t.none}
            >
              <IconButton icon={Bot} label={label} onClick={() => choose(id)} />
              {chosen === id && (
                <Dialog title={label} onClose={() => choose(undefined)}>
                  <LoanForm loan={loan} lendable={data.lendable} onSave={(fields) => save(id, fields)} />
                </Dialog>
              )}
            </Item>
          );
        })}
      </List>
    </Section>
  );
}

interface FormProps {
  loan?: Schemas["LentBots"];
  lendable: string[];
  /** Without fields, the loan ends. */
  onSave: (fields?: FormData) => Promise<void>;
}

function LoanForm({ loan, lendable, onSave }: FormProps) {
  return (
    <Form onSubmit={onSave}>
      <p class="muted">{t.lead}</p>
      <fieldset class="choices" aria-label={t.title}>
        {[...new Set([...lendable, ...(loan?.bots ?? [])])].map((bot) => (
          <label key={bot} class="row">
            <BotAvatar name={bot} size={28} />
            <bdi class="grow">{bot}</bdi>
            <input type="checkbox" name="bots" value={bot} defaultChecked={loan?.bots.includes(bot)} />
          </label>
        ))}
      </fieldset>
      <TextField
        label={t.budget}
        name="monthly_dollars"
        initial={String(loan?.monthly_dollars ?? USUAL_DOLLARS)}
        pattern="\d+(\.\d+)?"
        title={t.anAmount}
      />
      <div class="actions">
        {loan && (
          <Button kind="danger" onClick={() => onSave()}>
            {t.withdraw}
          </Button>
        )}
        <Button kind="primary" type="submit">
          {common.save}
        </Button>
      </div>
    </Form>
  );
}
