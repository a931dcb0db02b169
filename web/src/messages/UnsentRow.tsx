import { CircleAlert } from "lucide-preact";
import { nameAsMissing } from "../files/uploads";
import { Markdown } from "../markdown/Markdown";
import { go } from "../route";
import { putBack } from "../state/draft";
import { myId, nameOf } from "../state/people";
import { chats, roomOf, titleOf } from "../state/rooms";
import { discard, isRefused, retry, type Unsent } from "../sync/outbox";
import { timelineOf } from "../sync/timeline";
import { t } from "../texts/chat";
import { common } from "../texts/common";
import { explain } from "../texts/errors";
import { Avatar } from "../ui/Avatar";
import { Button } from "../ui/Button";
import { Form } from "../ui/Form";

export function UnsentRow({ unsent }: { unsent: Unsent }) {
  const { room, draft, error } = unsent;
  return (
    <div class="message unsent" tabIndex={-1}>
      <div class="message-gutter">
        <Avatar id={myId()} name={nameOf(myId())} />
      </div>
      <div class="grow">
        <div class="message-head">
          <bdi class="truncated">{nameOf(myId())}</bdi>
          {!error && <small>{t.sending}</small>}
        </div>
        <Markdown text={draft.text} />
        <p>{draft.files.map(({ name }) => name).join(", ")}</p>
        {error !== undefined && (
          <div class="unsent-failure">
            <p class="row" role="alert">
              <CircleAlert size={15} />
              {t.notSent(explain(error))}
            </p>
            <div class="row">
              {roomOf(room) ? <Remedies unsent={unsent} /> : <Move unsent={unsent} />}
              <Button small kind="quiet" onClick={() => discard(unsent)}>
                {t.discard}
              </Button>
            </div>
          </div>
        )}
      </div>
    </div>
  );
}

function Remedies({ unsent }: { unsent: Unsent }) {
  const { room, draft, error } = unsent;
  const lacksQuote =
    isRefused(error) && draft.quote && timelineOf(room).known.value.get(draft.quote.id)?.removed !== null;

  function edit() {
    putBack(room, draft);
    discard(unsent);
  }

  return (
    <>
      <Button small onClick={() => retry(lacksQuote ? { ...unsent, draft: { ...draft, quote: undefined } } : unsent)}>
        {lacksQuote ? t.sendUnquoted : common.retry}
      </Button>
      {/* Otherwise it may have arrived after all, and an edited copy would be a second message. */}
      {isRefused(error) && (
        <Button small kind="quiet" onClick={edit}>
          {t.edit}
        </Button>
      )}
    </>
  );
}

/** To another room's composer. A file belongs to the room that it was uploaded to, so it has to be picked again. */
function Move({ unsent }: { unsent: Unsent }) {
  function move(fields: FormData) {
    const [room, { text, files }] = [String(fields.get("room")), unsent.draft];
    putBack(room, { text, files: [] });
    nameAsMissing(room, files);
    discard(unsent);
    go("rooms", room);
  }

  return (
    <Form class="row" onSubmit={move}>
      <select name="room" aria-label={t.anotherRoom}>
        {chats.value.map(([room]) => (
          <option key={room.id} value={room.id}>
            {titleOf(room)}
          </option>
        ))}
      </select>
      <Button small type="submit">
        {t.editThere}
      </Button>
    </Form>
  );
}
