import { CircleAlert } from "lucide-preact";
import { api, ok, type Schemas } from "../api/client";
import { Markdown } from "../markdown/Markdown";
import { putBack } from "../state/draft";
import { myId, nameOf } from "../state/people";
import { inRoom, type Room } from "../state/rooms";
import { sync } from "../sync/live";
import { t as chat } from "../texts/chat";
import { common } from "../texts/common";
import { explainProblem } from "../texts/errors";
import { Avatar } from "../ui/Avatar";
import { Button } from "../ui/Button";
import { t } from "./texts";

const MESSAGE = "/api/v1/rooms/{room}/messages/{message}";

/** What our deployment has stored, and the room's home has yet to take, or has refused. */
export function PendingRow({ room, pending }: { room: Room; pending: Schemas["Pending"] }) {
  const { number, action, message, failure } = pending;

  async function discard() {
    await ok(api.DELETE("/api/v1/rooms/{room}/pending/{number}", { params: { path: { room: room.id, number } } }));
    await sync(room.id);
  }

  async function edit() {
    putBack(room.id, { text: message.text, files: message.files });
    await discard();
  }

  return (
    <div class="message unsent" tabIndex={-1}>
      <div class="message-gutter">
        <Avatar id={myId()} name={nameOf(myId())} />
      </div>
      <div class="grow">
        <div class="message-head">
          <bdi class="truncated">{nameOf(myId())}</bdi>
          {action !== "send" && <span class="badge">{t.actions[action]}</span>}
          {!failure && <small>{t.waitingFor(room.home ?? "")}</small>}
        </div>
        <Markdown text={message.text} />
        <p>{message.files.map(({ name }) => name).join(", ")}</p>
        {failure && (
          <div class="unsent-failure">
            <p class="row" role="alert">
              <CircleAlert size={15} />
              {chat.notSent(explainProblem(failure))}
            </p>
            <div class="row">
              <Button small onClick={() => repeat(room.id, pending).then(discard)}>
                {common.retry}
              </Button>
              {action === "send" && (
                <Button small kind="quiet" onClick={edit}>
                  {chat.edit}
                </Button>
              )}
              <Button small kind="quiet" onClick={discard}>
                {chat.discard}
              </Button>
            </div>
          </div>
        )}
      </div>
    </div>
  );
}

function repeat(room: string, { action, message }: Schemas["Pending"]): Promise<unknown> {
  const { id, text, thread, client_id, quote } = message;
  const params = { path: { room, message: id } };
  if (action === "edit") return ok(api.PATCH(MESSAGE, { params, body: { text } }));
  if (action === "press") {
    const body = { client_id: crypto.randomUUID(), value: message.buttons[0]?.value ?? "" };
    return ok(api.POST(`${MESSAGE}/presses`, { params, body }));
  }
  if (action === "recall") return ok(api.POST(`${MESSAGE}/recall`, { params }));
  if (action === "delete") return ok(api.DELETE(MESSAGE, { params }));
  const mentions = message.mentions.map((id) => ({ kind: "person" as const, id }));
  const files = message.files.map(({ id }) => id);
  const body = { client_id: client_id ?? "", text, thread, mentions, quote: quote?.id, files };
  return ok(api.POST("/api/v1/rooms/{room}/messages", { params: inRoom(room), body }));
}
