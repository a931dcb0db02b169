import { ArrowDown } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { redirect } from "../route";
import { PendingRow } from "../shared/PendingRow";
import { myId } from "../state/people";
import { type Room, unreadIn } from "../state/rooms";
import { isOffline } from "../sync/live";
import { outbox } from "../sync/outbox";
import { type Message, timelineOf } from "../sync/timeline";
import { t } from "../texts/chat";
import { dayName, startOfDay } from "../texts/formats";
import { Button } from "../ui/Button";
import { attempt, toast } from "../ui/toasts";
import { Announcer } from "./Announcer";
import { Beginning } from "./Beginning";
import { moveFocus, useOneTabStop } from "./keyboard";
import { MessageRow } from "./MessageRow";
import { SeenBy } from "./SeenBy";
import { UnsentRow } from "./UnsentRow";
import { useReadMark } from "./useReadMark";
import { useScrolling } from "./useScrolling";
import "./list.css";

const GROUPED_WITHIN_S = 300;

interface Props {
  room: Room;
  /** A message to show, in place of the first unread one. */
  target?: number;
  /** A side panel is in front of it. */
  isCovered: boolean;
}

export function MessageList({ room, target, isCovered }: Props) {
  const timeline = timelineOf(room.id);
  const [messages, { from = 1, to = Infinity } = {}] = [timeline.shown.value, timeline.span.value];
  const isLive = to === Infinity;
  const { scroller, isAtEnd, seen, onScroll, toEnd, toMessage } = useScrolling({
    isLive,
    onNearTop: () => timeline.showOlder().catch(() => {}),
    onNearBottom: () => timeline.showNewer().catch(() => {}),
  });
  const firstUnread = useMemo(() => (unreadIn(room) ? room.read + 1 : undefined), []);
  const [opening, setOpening] = useState<"loading" | "loaded" | "over">(firstUnread && !target ? "loading" : "over");
  const [found, setFound] = useState<{ id: number }>();
  const mine = outbox.value.filter((each) => each.room === room.id);
  const isShown = (clientId: string | null) => messages.some(({ client_id }) => client_id === clientId);
  const pending = timeline.pending.value.filter(
    ({ action, message }) => action !== "send" || !isShown(message.client_id),
  );
  const unsent = mine.filter(
    ({ clientId }) => !isShown(clientId) && !pending.some(({ message }) => message.client_id === clientId),
  );

  async function showLatest() {
    await timeline.showLatest();
    toEnd();
  }

  useEffect(() => {
    if (opening !== "loading" || !firstUnread) return;
    timeline.showAround(firstUnread).then(
      () => setOpening((now) => (now === "loading" ? "loaded" : now)), // an earlier try may have succeeded
      () => {}, // nothing is marked as read, and the next change or connection tries again
    );
  }, [timeline.version.value, isOffline.value]);

  useLayoutEffect(() => {
    if (opening !== "loaded") return;
    const divider = scroller.current?.querySelector<HTMLElement>(".divider.new");
    if (divider) toMessage(divider);
    setOpening("over");
  }, [opening]);

  useEffect(() => {
    if (!target) return;
    redirect("rooms", room.id); // so that the same link works again
    attempt(() => timeline.showAround(target).then(() => setFound({ id: target })));
  }, [target]);

  useEffect(() => {
    if (!found) return;
    const element = document.getElementById(`message-${found.id}`);
    if (!element) return toast(t.gone);
    toMessage(element);
    element.focus({ preventScroll: true });
  }, [found]);

  useEffect(() => {
    if (opening === "over" && (mine.length || (!target && !firstUnread && !isLive))) showLatest().catch(() => {});
  }, [mine.at(-1)?.clientId]);

  useOneTabStop(scroller);
  useReadMark(room, { isHidden: isCovered || !!target || opening !== "over", isAtEnd: isLive && isAtEnd, seen });

  const isNew = ({ id, sender }: Message) => firstUnread && id >= firstUnread && sender.id !== myId();
  const firstNew = from <= (firstUnread ?? 0) && messages.find(isNew);
  return (
    <div class="messages">
      <div
        class="messages-view"
        ref={scroller}
        onScroll={onScroll}
        onKeyDown={moveFocus}
        role="log"
        aria-live="off"
        aria-label={t.messages}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to reach what scrolls
        tabIndex={0}
      >
        <div class="messages-content">
          {from > 1 ? <More label={t.older} onClick={() => timeline.showOlder()} /> : <Beginning room={room} />}
          {messages.map((message, at) => {
            const [before, isFirstNew] = [messages[at - 1], message === firstNew];
            const isNewDay = !before || startOfDay(before.at) !== startOfDay(message.at);
            return (
              <Fragment key={message.id}>
                <Divider labels={[isNewDay && dayName(message.at), isFirstNew && t.newMessages]} isNew={isFirstNew} />
                <MessageRow
                  room={room}
                  message={message}
                  continues={!isNewDay && !isFirstNew && continues(before, message)}
                  isFound={message.id === found?.id}
                />
              </Fragment>
            );
          })}
          {isLive ? <SeenBy room={room} /> : <More label={t.newer} onClick={() => timeline.showNewer()} />}
          {pending.map((each) => (
            <PendingRow key={each.number} room={room} pending={each} />
          ))}
          {unsent.map((each) => (
            <UnsentRow key={each.clientId} unsent={each} />
          ))}
        </div>
      </div>
      {!isAtEnd && (
        <div class="to-latest">
          <Button small icon={ArrowDown} onClick={showLatest}>
            {unreadIn(room) ? t.countOfNew(unreadIn(room)) : t.latest}
          </Button>
        </div>
      )}
      <Announcer room={room} />
    </div>
  );
}

function Divider({ labels, isNew }: { labels: (string | false)[]; isNew: boolean }) {
  const text = labels.filter(Boolean).join(" · ");
  return text ? <p class={isNew ? "divider new" : "divider"}>{text}</p> : null;
}

function More({ label, onClick }: { label: string; onClick: () => unknown }) {
  return (
    <div class="messages-more">
      <Button small kind="quiet" onClick={onClick}>
        {label}
      </Button>
    </div>
  );
}

function continues(before: Message, { sender, at, card, quote }: Message): boolean {
  const isSameSender =
    before.sender.kind === sender.kind && before.sender.id === sender.id && before.sender.name === sender.name;
  return isSameSender && at - before.at < GROUPED_WITHIN_S && !quote && !(card && !before.card);
}
