import { Copy, Link, Pencil, Reply, Trash2, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok } from "../api/client";
import { href } from "../route";
import { myId } from "../state/people";
import { isRunByMe, type Room } from "../state/rooms";
import { sync } from "../sync/live";
import { recallSoon } from "../sync/recalls";
import type { Message } from "../sync/timeline";
import { t } from "../texts/chat";
import { IconButton } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { copy } from "../ui/Secret";
import { replyTo } from "./Quote";

export function Actions({ room, message, onEdit }: { room: Room; message: Message; onEdit: () => void }) {
  const [isDeleting, setDeleting] = useState(false);
  const isMine = message.sender.kind === "person" && message.sender.id === myId();
  const mayDelete = (isMine || isRunByMe(room)) && !message.growing && message.buttons.length === 0;
  const address = () => new URL(href("rooms", room.id, message.id), location.href).href;

  async function remove() {
    const params = { path: { room: room.id, message: message.id } };
    await ok(api.DELETE("/api/v1/rooms/{room}/messages/{message}", { params }));
    await sync(room.id);
  }

  return (
    <>
      <div class="message-actions">
        <IconButton icon={Reply} label={t.reply} onClick={() => replyTo(room.id, message)} />
        {message.text && <IconButton icon={Copy} label={t.copyText} onClick={() => copy(message.text)} />}
        {isMine && <IconButton icon={Pencil} label={t.edit} onClick={onEdit} />}
        <IconButton icon={Link} label={t.copyLink} onClick={() => copy(address())} />
        {isMine && <IconButton icon={Undo2} label={t.recall} onClick={() => recallSoon(room.id, message)} />}
        {mayDelete && <IconButton icon={Trash2} label={t.delete} onClick={() => setDeleting(true)} />}
      </div>
      {isDeleting && (
        <Confirm title={t.deleteTitle} action={t.delete} onConfirm={remove} onClose={() => setDeleting(false)}>
          {t.deleteWarning}
        </Confirm>
      )}
    </>
  );
}
