import { isMentionedIn, type Room, unreadIn } from "../state/rooms";
import { t } from "../texts/rooms";

/** How many messages of these rooms are unread, and whether one of them mentions the reader. */
export function Unread({ rooms }: { rooms: Room[] }) {
  const count = rooms.reduce((sum, room) => sum + unreadIn(room), 0);
  return (
    <>
      {rooms.some(isMentionedIn) && (
        <span class="unread mentioned" role="img" aria-label={t.mentioned}>
          @
        </span>
      )}
      {count > 0 && (
        <span class="unread" role="img" aria-label={t.unread(count)}>
          {count > 99 ? "99+" : count}
        </span>
      )}
    </>
  );
}
