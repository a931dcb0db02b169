import { CONCIERGE } from "../state/bots";
import type { Draft } from "../state/draft";
import { mentionsIn, namesIn } from "../state/mentions";
import type { Room } from "../state/rooms";
import { isChange, timelineOf } from "../sync/timeline";

/** The bots that a draft would go to, by the server's rules in their order. Empty if that is not known. */
export function botsAnswering(room: Room, { text, picked, quote }: Draft): string[] {
  const { known, answering } = timelineOf(room.id);
  if (quote && known.value.get(quote.id)?.buttons.some(isChange)) return [CONCIERGE];
  const named = mentionsIn(text, namesIn(room), picked).flatMap(({ kind, id }) => (kind === "bot" ? id : []));
  if (named.length || room.home) return named;
  return [room.bot ?? (quote?.sender?.kind === "bot" ? quote.sender.id : answering.value) ?? []].flat();
}
