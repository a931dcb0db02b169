import { CONCIERGE } from "../state/bots";
import type { Draft } from "../state/draft";
import { mentionsIn, namesIn } from "../state/mentions";
import type { Room } from "../state/rooms";
import { timelineOf } from "../sync/timeline";

/** The bots that a draft would go to: those that it names, the one that it quotes, or whichever has the conversation. */
export function botsAnswering(room: Room, { text, picked, quote }: Draft): string[] {
  const named = mentionsIn(text, namesIn(room), picked).flatMap(({ kind, id }) => (kind === "bot" ? id : []));
  if (named.length || room.home) return named;
  if (room.bot) return [room.bot];
  if (quote?.sender && quote.sender.kind !== "person")
    return [quote.sender.kind === "bot" ? quote.sender.id : CONCIERGE];
  return [timelineOf(room.id).answering.value ?? []].flat();
}
