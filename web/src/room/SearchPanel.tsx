import { Search, SearchX } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, ok } from "../api/client";
import { useLoad } from "../api/useLoad";
import { anyOf } from "../markdown/marking";
import { plain } from "../markdown/render";
import { href } from "../route";
import { Home } from "../shared/Home";
import { inRoom, type Room } from "../state/rooms";
import { type Message, timelineOf } from "../sync/timeline";
import { fullTime } from "../texts/formats";
import { t } from "../texts/rooms";
import { Button, IconButton } from "../ui/Button";
import { Form } from "../ui/Form";
import { isCramped } from "../ui/screen";
import { Empty, Loaded } from "../ui/states";

const LONGEST_QUERY = 200;
const LEAD_CHARS = 30;
const EXCERPT_CHARS = 160;

interface Query {
  room: Room;
  words: string;
  cursor?: string;
  onLeave: () => void;
}

export function SearchPanel({ room, onLeave }: { room: Room; onLeave: () => void }) {
  const field = useRef<HTMLInputElement>(null);
  const [{ words, round }, setSearch] = useState({ words: "", round: 0 });
  useEffect(() => field.current?.focus(), []);
  return (
    <div class="side-panel-body search">
      <Form
        class="row"
        onSubmit={(fields) => setSearch({ words: String(fields.get("words")).trim(), round: round + 1 })}
      >
        <input ref={field} class="grow" type="search" name="words" aria-label={t.searchFor} placeholder={t.searchFor} />
        <IconButton icon={Search} kind="plain" type="submit" label={t.find} />
      </Form>
      {words.length > LONGEST_QUERY ? (
        <p role="alert">{t.searchTooLong(LONGEST_QUERY)}</p>
      ) : words ? (
        <Results key={round} room={room} words={words} onLeave={onLeave} />
      ) : (
        <p class="muted">{t.searchLead}</p>
      )}
    </div>
  );
}

/** One page, and on request those after it. A page may be empty and still have a next. */
function Results(query: Query) {
  const { room, words, cursor, onLeave } = query;
  const params = { ...inRoom(room.id), query: { q: words, cursor } };
  const load = useLoad(() => ok(api.GET("/api/v1/rooms/{room}/search", { params })));
  const [wantsMore, setWantsMore] = useState(false);
  return (
    <Loaded load={load}>
      {({ messages, next }) => (
        <>
          {asTheyAreNow(room, messages).map((message) => (
            <a
              key={message.id}
              class="result"
              href={href("rooms", room.id, message.id)}
              onClick={() => isCramped.value && onLeave()}
            >
              <span class="row">
                <bdi class="item-name grow truncated">{message.sender.name}</bdi>
                <Home home={message.sender.home} />
                <small>{fullTime(message.at)}</small>
              </span>
              <Excerpt message={message} words={words} />
            </a>
          ))}
          {messages.length === 0 && !wantsMore && (
            <Empty icon={SearchX} title={cursor || next ? t.noneSoFar : t.noResults} />
          )}
          {next &&
            (wantsMore ? (
              <Results {...query} cursor={next} />
            ) : (
              <Button onClick={() => setWantsMore(true)}>{t.searchOlder}</Button>
            ))}
        </>
      )}
    </Loaded>
  );
}

/** A message may have been edited or recalled since it was found. */
function asTheyAreNow(room: Room, found: Message[]): Message[] {
  const known = timelineOf(room.id).known.value;
  return found
    .map((message) => [known.get(message.id) ?? message, message] as const)
    .map(([ours, message]) => (ours.version > message.version ? ours : message))
    .filter(({ removed }) => !removed);
}

function Excerpt({ message, words }: { message: Message; words: string }) {
  const text = [plain(message.text), ...message.files.map(({ name }) => name)].join(" ");
  const pattern = new RegExp(`(${anyOf(words.split(/\s+/))})`, "i");
  const start = Math.max(text.search(pattern) - LEAD_CHARS, 0);
  const pieces = text.slice(start, start + EXCERPT_CHARS).split(pattern);
  return (
    <span>
      {start > 0 && "…"}
      {pieces.map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece))}
      {text.length > start + EXCERPT_CHARS && "…"}
    </span>
  );
}
