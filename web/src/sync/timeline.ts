import { batch, computed, signal } from "@preact/signals";
import { api, ok, type Schemas } from "../api/client";
import { refreshBots } from "../state/bots";
import { myId } from "../state/people";
import { perRoom } from "../state/perRoom";
import { amend, inRoom, refreshRoom, roomOf } from "../state/rooms";
import { coalesced } from "./coalesced";

export type Message = Schemas["Message"];

export const isChange = ({ value }: { value: string }) => value.startsWith("change:");

const PAGE = 50;

/**
 * What this page knows of a room's messages.
 *
 * It keeps every change that it hears of, so a page of history that was read before one cannot undo it. It shows only
 * the span of ids that it knows to have no gap.
 */
export class Timeline {
  readonly known = signal<ReadonlyMap<number, Message>>(new Map());
  /** Both ends are included, and `to` is infinite while it follows the room. Undefined until a page has come. */
  readonly span = signal<{ from: number; to: number } | undefined>(undefined);
  readonly version = signal(0);
  readonly readBy = signal<Record<string, number>>({});
  /** The bot that would answer a plain message. Null where people talk to each other. */
  readonly answering = signal<string | null>(null);
  /** In a mirror, what we have done that it does not show yet. */
  readonly pending = signal<Schemas["Pending"][]>([]);

  readonly shown = computed(() => {
    const { from = Infinity, to = 0 } = this.span.value ?? {};
    return [...this.known.value.values()]
      .filter(({ id, removed }) => id >= from && id <= to && removed !== "deleted")
      .sort((one, other) => one.id - other.id);
  });

  #isLoadingOlder = false;

  constructor(readonly room: string) {}

  readonly catchUp = coalesced(async () => {
    // It is read first and shown last, so that a message is never in neither list.
    const pending = await this.#readPending();
    if (!this.span.value) await this.#beginAfresh();
    let changes: Schemas["Changes"];
    do {
      const params = { ...inRoom(this.room), query: { after: this.version.value } };
      changes = await ok(api.GET("/api/v1/rooms/{room}/changes", { params }));
      if (changes.reset) await this.#beginAfresh();
      if (changes.reset || changes.room_changed) await Promise.all([refreshRoom(this.room), refreshBots(this.room)]);
      if (!changes.reset) this.#apply(changes);
      if (changes.messages.some((each) => mayChangeMention(this.room, each))) await refreshRoom(this.room);
      if (changes.more && changes.version === params.query.after) await new Promise((done) => setTimeout(done, 500));
    } while (changes.more);
    if (pending) this.pending.value = pending;
  });

  learn(messages: Message[]): void {
    const news = messages.filter(({ id, version }) => version > (this.known.value.get(id)?.version ?? -1));
    if (news.length) this.known.value = new Map([...this.known.value, ...news.map((each) => [each.id, each] as const)]);
  }

  /** Scrolling asks many times for one page. */
  async showOlder(): Promise<void> {
    const span = this.span.value;
    if (!span || span.from <= 1 || this.#isLoadingOlder) return;
    this.#isLoadingOlder = true;
    try {
      const page = await this.#pageBefore(span.from);
      if (this.span.value === span) this.#show(page.messages, startOf(page), span.to);
    } finally {
      this.#isLoadingOlder = false;
    }
  }

  async showNewer(): Promise<void> {
    const span = this.span.value;
    if (!span || span.to === Infinity) return;
    const messages = await this.#between(span.to + 1, span.to + PAGE);
    if (this.span.value === span) this.#show(messages, span.from, span.to + PAGE);
  }

  async showAround(id: number): Promise<void> {
    // Only the open room is followed, so one that was left may lack messages that its span includes.
    const { version = 0, last = 0 } = roomOf(this.room) ?? {};
    if (this.version.value < version || id > last) await this.catchUp();
    const span = this.span.value;
    if (span && id >= span.from && id <= span.to) return;
    const [from, to] = [Math.max(id - PAGE / 2 + 1, 1), id + PAGE / 2];
    this.#show(await this.#between(from, to), from, to);
  }

  async showLatest(): Promise<void> {
    if (this.span.value?.to === Infinity) return;
    const page = await this.#pageBefore();
    this.#show(page.messages, startOf(page), Infinity);
  }

  async #readPending(): Promise<Schemas["Pending"][] | undefined> {
    if (!roomOf(this.room)?.home) return undefined;
    return (await ok(api.GET("/api/v1/rooms/{room}/pending", { params: inRoom(this.room) }))).pending;
  }

  async #beginAfresh(): Promise<void> {
    const page = await this.#pageBefore();
    batch(() => {
      this.known.value = new Map();
      this.version.value = page.version;
      this.#show(page.messages, startOf(page), Infinity);
    });
  }

  #apply({ messages, version, read, answering }: Schemas["Changes"]): void {
    const newest = messages.at(-1);
    batch(() => {
      this.learn(messages);
      this.version.value = version;
      this.readBy.value = read;
      this.answering.value = answering;
      if (!newest) return;
      amend(this.room, ({ last, unread }) =>
        newest.id > last ? { last: newest.id, unread: unread + newest.id - last, active_at: newest.at } : {},
      );
    });
  }

  #show(messages: Message[], from: number, to: number): void {
    batch(() => {
      this.learn(messages);
      const newest = [...this.known.value.keys()].reduce(
        (most, id) => Math.max(most, id),
        roomOf(this.room)?.last ?? 0,
      );
      this.span.value = { from, to: to >= newest ? Infinity : to };
    });
  }

  /** Long messages make a page short, so this may take several. */
  async #between(from: number, to: number): Promise<Message[]> {
    const page = await this.#pageBefore(to + 1);
    return startOf(page) > from ? [...page.messages, ...(await this.#between(from, startOf(page) - 1))] : page.messages;
  }

  #pageBefore(id?: number): Promise<Schemas["Messages"]> {
    const query = { cursor: id?.toString(), limit: PAGE };
    return ok(api.GET("/api/v1/rooms/{room}/messages", { params: { ...inRoom(this.room), query } }));
  }
}

/** The room says which message calls on the reader, by a rule that is the server's. */
const mayChangeMention = (room: string, { id, mentions, card }: Message) =>
  mentions.includes(myId()) || card === "approval" || id === roomOf(room)?.mention;

const startOf = (page: Schemas["Messages"]) => Number(page.next ?? 1);

export const timelineOf = perRoom((room) => new Timeline(room));
