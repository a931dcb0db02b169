import type { Schemas } from "../api/client";
import { plain } from "../markdown/render";
import { href } from "../route";
import { labelOf } from "../shared/texts";
import { revise } from "../state/draft";
import { senderName } from "../state/people";
import { type Message, timelineOf } from "../sync/timeline";
import { t } from "../texts/chat";

const LONGEST_EXCERPT = 200;

function quoteOf({ id, sender, text, files, removed }: Message): Schemas["Quoted"] {
  const excerpt = (text || files.map(({ name }) => name).join(", ")).slice(0, LONGEST_EXCERPT);
  return { id, sender: removed ? null : sender, excerpt };
}

/** The composer shows the quote, and takes the focus. */
export function replyTo(room: string, message: Message): void {
  revise(room, { quote: { ...quoteOf(message), thread: message.thread } });
}

export function Quote({ room, quote }: { room: string; quote: Schemas["Quoted"] }) {
  // The quoted message may have changed since the one that quotes it was read.
  const original = timelineOf(room).known.value.get(quote.id);
  const { id, sender, excerpt } = original ? quoteOf(original) : quote;
  if (!sender) return <p class="quote">{t.gone}</p>;
  return (
    <a class="quote truncated" href={href("rooms", room, id)}>
      <bdi>{labelOf({ ...sender, name: senderName(sender) })}</bdi> {plain(excerpt)}
    </a>
  );
}
