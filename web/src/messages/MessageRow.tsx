import { useState } from "preact/hooks";
import type { Schemas } from "../api/client";
import { Attachments } from "../files/Attachments";
import { Markdown } from "../markdown/Markdown";
import { Home } from "../shared/Home";
import { labelOf, t as shared } from "../shared/texts";
import { botsOf, crewsOf, isPresent, namesOf } from "../state/bots";
import { mentionPattern } from "../state/mentions";
import { myId, senderName } from "../state/people";
import { bareNameIn, type Room } from "../state/rooms";
import { recallOf, undo } from "../sync/recalls";
import type { Message } from "../sync/timeline";
import { t } from "../texts/chat";
import { clockTime, fullTime, isoTime } from "../texts/formats";
import { Avatar, BotAvatar } from "../ui/Avatar";
import { Logo } from "../ui/Logo";
import { isTouch } from "../ui/screen";
import { Actions } from "./Actions";
import { Card, RoomCard } from "./Card";
import { Checklist } from "./Checklist";
import { Editor } from "./Editor";
import { Quote } from "./Quote";
import { Recalling } from "./Recalling";
import { Status } from "./Status";
import "./message.css";

interface Props {
  room: Room;
  message: Message;
  /** It follows one of the same sender, and shares its heading. */
  continues: boolean;
  isFound: boolean;
}

export function MessageRow({ room, message, continues, isFound }: Props) {
  const [isEditing, setEditing] = useState(false);
  // A finger shows the actions only once its tap is over, so that the same tap cannot press one.
  const [isPointedAt, point] = useState(false);
  const recall = recallOf(room.id, message.id);
  const { id, sender, at, quote, removed } = message;
  const name = senderName(sender);
  const isForMe = sender.kind === "person" && message.mentions.includes(myId());
  const marks = { continues, found: isFound, "pointed-at": isPointedAt, "for-me": isForMe };
  const classes = Object.entries(marks).flatMap(([mark, holds]) => (holds ? mark : []));
  const time = (
    <time dateTime={isoTime(at)} title={fullTime(at)}>
      {clockTime(at)}
    </time>
  );
  return (
    <article
      onPointerEnter={({ pointerType }) => pointerType === "mouse" && point(true)}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && point(false)}
      onClick={() => point(true)}
      onKeyUp={() => point(true)}
      onFocusOut={({ currentTarget: row, relatedTarget: next }) =>
        row.contains(next as Node) || point(row.matches(":hover") && !isTouch.value)
      }
      id={`message-${id}`}
      class={["message", ...classes].join(" ")}
      tabIndex={-1}
      aria-label={`${labelOf({ ...sender, name })}, ${clockTime(at)}`}
    >
      <div class="message-gutter">{continues ? time : <Picture sender={{ ...sender, name }} />}</div>
      <div class="grow">
        {!continues && (
          <div class="message-head">
            <bdi class="truncated">{name}</bdi>
            <Home home={sender.home} />
            {sender.kind === "bot" && <span class="badge">{t.bot}</span>}
            {time}
          </div>
        )}
        {quote && <Quote room={room.id} quote={quote} />}
        {isEditing && !removed ? (
          <Editor room={room.id} message={message} onDone={() => setEditing(false)} />
        ) : (
          <Body room={room} message={message} />
        )}
        <Attachments room={room.id} message={message} />
        {!removed && message.unheeded && <p class="message-edited">{shared.unheeded}</p>}
        {message.refusal && (
          <div class="message-edited" role="alert">
            <Markdown text={message.refusal} />
          </div>
        )}
        {!removed && <Status message={message} />}
        {recall && <Recalling onUndo={() => undo(recall)} />}
      </div>
      {!isEditing && !removed && !recall && <Actions room={room} message={message} onEdit={() => setEditing(true)} />}
    </article>
  );
}

function Picture({ sender }: { sender: Schemas["Sender"] }) {
  if (sender.kind === "threadcrew") return <Logo size={36} />;
  return sender.kind === "bot" ? <BotAvatar name={sender.id} /> : <Avatar id={sender.id} name={sender.name} />;
}

function Body({ room, message }: { room: Room; message: Message }) {
  if (message.removed) return <p class="message-note">{t.recalled}</p>;
  if (message.room) return <RoomCard id={message.room} topic={message.text} />;
  const names = [
    ...message.mentions.map((id) => bareNameIn(room, id)),
    ...botsOf(room.id).value.flatMap((bot) => (isPresent(bot) ? namesOf(bot) : [])),
    ...crewsOf(room.id).value.map(({ name }) => name),
  ];
  const text = <Markdown text={message.text} mentions={mentionPattern(names)} />;
  if (message.card || message.buttons.length) {
    return (
      <Card room={room.id} message={message}>
        {message.card === "progress" ? <Checklist text={message.text} /> : text}
      </Card>
    );
  }
  return (
    <div class={message.growing ? "growing" : undefined} aria-busy={message.growing}>
      {text}
      {message.edited_at && (
        <p class="message-edited" title={fullTime(message.edited_at)}>
          {t.edited}
        </p>
      )}
    </div>
  );
}
