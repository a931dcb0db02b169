import { useEffect } from "preact/hooks";
import { markRead, type Room } from "../state/rooms";
import { isOffline, isVisible } from "../sync/live";
import { timelineOf } from "../sync/timeline";

const WHILE_SCROLLING_MS = 500;

interface View {
  /** Something else is in front of the messages, or they are about to move. */
  isHidden: boolean;
  isAtEnd: boolean;
  /** The id of the last message that has come into view. */
  seen: number;
}

/** Marks as read only what has been on the screen. A jump past unread messages marks nothing, but at the room's end. */
export function useReadMark(room: Room, { isHidden, isAtEnd, seen }: View): void {
  const { version, shown, span } = timelineOf(room.id);
  // The newest message may be a deleted one, which no page has.
  const newest = version.value >= room.version ? room.last : (shown.value.at(-1)?.id ?? 0);
  const hasSkipped = (span.value?.from ?? 1) > room.read + 1;
  const upTo = isAtEnd ? newest : hasSkipped ? 0 : seen;
  const isReading = !isHidden && isVisible.value && !isOffline.value;
  useEffect(() => {
    if (!isReading) return;
    const mark = () => markRead(room.id, upTo).catch(() => {});
    if (isAtEnd) return void mark();
    const timer = setTimeout(mark, WHILE_SCROLLING_MS);
    return () => clearTimeout(timer);
  }, [upTo, isReading]);
}
