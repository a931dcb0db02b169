import { Bot, UserPlus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { UnusedLinks } from "../../settings/UnusedLinks";
import { distinctName, myId, people, refreshPeople, usePeopleChanges } from "../../state/people";
import { Avatar } from "../../ui/Avatar";
import { Button, IconButton } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { Form, TextField } from "../../ui/Form";
import { Loaded } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { Heading } from "../parts/layout";
import { allIdentities } from "../parts/lists";
import { titles } from "../parts/texts";
import { Creators } from "./Creators";
import { Invite, Manage } from "./dialogs";
import { letIn, RestoreOwner } from "./restoring";
import { t } from "./texts";
import "./people.css";

type Identity = Schemas["Identity"];
type Named = Pick<Identity, "identity" | "name">;

export function People() {
  const load = useLoad(async () => (await Promise.all([allIdentities(), refreshPeople()]))[0]);
  usePeopleChanges(load.reload);
  const accounts = [...people.value.values()].map((account) => ({
    ...account,
    name: distinctName(account),
    identity: `web:${account.id}`,
  }));
  const [isInviting, setInviting] = useState(false);
  const [managedId, manage] = useState<string>();
  const [leaving, askToRemove] = useState<Named>();
  const [returning, askToRestore] = useState<Identity>();
  const managed = accounts.find((account) => account.id === managedId);

  async function add(identity: string) {
    const added = await letIn(identity);
    toast((added.owner_on.length ? t.mayAskAsOwner : t.mayAsk)(nameOf(added)));
    load.reload();
  }

  async function remove({ identity }: Named) {
    await ok(api.DELETE("/api/v1/people/{identity}", { params: { path: { identity } } }));
    manage(undefined);
    load.reload();
  }

  function creating(person: Named, may = false) {
    const [params, body] = [{ path: { identity: person.identity } }, { creates_bots: !may }];
    const toggle = () => ok(api.PATCH("/api/v1/people/{identity}", { params, body })).then(load.reload);
    return <IconButton icon={Bot} label={t.mayCreate(nameOf(person))} pressed={may} onClick={toggle} />;
  }

  return (
    <>
      <Heading title={titles.people} hint={t.hint}>
        <Button kind="primary" icon={UserPlus} onClick={() => setInviting(true)}>
          {t.invite}
        </Button>
      </Heading>
      <Loaded load={load}>
        {(identities) => {
          const known = new Map(identities.map((person) => [person.identity, person]));
          const inChat = new Set(accounts.map(({ id }) => `web:${id}`));
          const others = byName(identities.filter((person) => isFirstOfTheirs(person, known, inChat)));
          const present = others.filter((person) => person.access !== "removed");
          const removed = others.filter((person) => person.access === "removed");
          return (
            <>
              <ul class="console-list">
                {accounts.map((account) => (
                  <Row
                    key={account.id}
                    person={{ ...account, linked: known.get(account.identity)?.linked ?? [] }}
                    badges={[
                      account.owner && t.owner,
                      account.id === myId() && t.you,
                      !!known.get(account.identity)?.creates_bots && t.creates,
                    ]}
                  >
                    {!account.owner && creating(account, known.get(account.identity)?.creates_bots)}
                    <Action text={t.manage} label={t.manageOne(account.name)} onClick={() => manage(account.id)} />
                  </Row>
                ))}
              </ul>
              <Heading title={t.unused} hint={t.unusedHint} />
              <div class="section">
                <UnusedLinks />
              </div>
              <Heading title={t.elsewhere} hint={t.elsewhereHint} />
              <AddForm onAdd={add} />
              {present.length > 0 && (
                <ul class="console-list">
                  {present.map((person) => (
                    <Row
                      key={person.identity}
                      person={person}
                      badges={[person.access === "added" && t.added, person.creates_bots && t.creates]}
                    >
                      {creating(person, person.creates_bots)}
                      <Action text={t.remove} label={t.removeOne(nameOf(person))} onClick={() => askToRemove(person)} />
                    </Row>
                  ))}
                </ul>
              )}
              {removed.length > 0 && (
                <>
                  <Heading title={t.removed} hint={t.removedHint} />
                  <ul class="console-list">
                    {removed.map((person) => (
                      <Row key={person.identity} person={person} badges={[person.owner_on.length > 0 && t.wasOwner]}>
                        <Action
                          text={t.restore}
                          label={t.restoreOne(nameOf(person))}
                          onClick={() => (person.owner_on.length ? askToRestore(person) : add(person.identity))}
                        />
                      </Row>
                    ))}
                  </ul>
                </>
              )}
            </>
          );
        }}
      </Loaded>
      <Creators />
      {isInviting && <Invite onClose={() => setInviting(false)} />}
      {managed && (
        <Manage
          account={managed}
          onChange={load.reload}
          onRemove={() => askToRemove({ identity: `web:${managed.id}`, name: managed.name })}
          onClose={() => manage(undefined)}
        />
      )}
      {returning && (
        <RestoreOwner
          person={{ ...returning, name: nameOf(returning) }}
          onChange={load.reload}
          onClose={() => askToRestore(undefined)}
        />
      )}
      {leaving && (
        <Confirm
          title={t.removeOne(nameOf(leaving))}
          action={t.remove}
          onConfirm={() => remove(leaving)}
          onClose={() => askToRemove(undefined)}
        >
          {t.removeHint}
        </Confirm>
      )}
    </>
  );
}

interface RowProps {
  person: Named & Pick<Identity, "linked">;
  badges: (string | false)[];
  children: ComponentChildren;
}

function Row({ person, badges, children }: RowProps) {
  const notes = [person.name && person.identity, ...person.linked].filter(Boolean);
  return (
    <li class="console-row person">
      <Avatar id={person.identity.replace(/^web:/, "")} name={nameOf(person)} />
      <div class="grow">
        <p class="console-title">
          <span class="console-name">{nameOf(person)}</span>
          {badges.filter(Boolean).map((badge) => (
            <span key={badge} class="badge accent">
              {badge}
            </span>
          ))}
        </p>
        <p class="muted">{notes.join(" · ")}</p>
      </div>
      <div class="row">{children}</div>
    </li>
  );
}

/** A screen reader hears whom it is about. */
function Action({ text, label, onClick }: { text: string; label: string; onClick: () => unknown }) {
  return (
    <Button small onClick={onClick}>
      <span aria-hidden="true">{text}</span>
      <span class="visually-hidden">{label}</span>
    </Button>
  );
}

function AddForm({ onAdd }: { onAdd: (identity: string) => Promise<void> }) {
  const [added, setAdded] = useState(0);
  async function submit(fields: FormData) {
    await onAdd(String(fields.get("identity")).trim());
    setAdded(added + 1);
  }
  return (
    <Form class="field-row console-narrow" onSubmit={submit}>
      <TextField
        key={added}
        label={t.identity}
        name="identity"
        most={100}
        autocapitalize="off"
        placeholder="slack:U012AB3CD"
      />
      <Button type="submit">{t.add}</Button>
    </Form>
  );
}

const nameOf = ({ name, identity }: Named) => name || identity;
const byName = <T extends Named>(named: T[]) => named.sort((a, b) => nameOf(a).localeCompare(nameOf(b)));

/** A person with several identities is shown once, and with the web chat's people if they are one of those. */
function isFirstOfTheirs({ identity, linked }: Identity, known: Map<string, Identity>, inChat: Set<string>): boolean {
  return (
    !inChat.has(identity) && linked.every((other) => !inChat.has(other) && (identity < other || !known.has(other)))
  );
}
