import { batch, effect, signal } from "@preact/signals";
import { ApiError, type Schemas } from "../api/client";
import { recall, remember } from "../preferences/storage";
import { draftOf, revise } from "../state/draft";
import { perRoom } from "../state/perRoom";
import { privately } from "../state/session";
import { t } from "../texts/chat";
import { toast } from "../ui/toasts";
import { transfer } from "./transfer";

const LARGEST_MB = 100;
const MOST_FILES = 10;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 60_000;

/** A file on its way into a room's draft. After a passing failure it goes on by itself. */
export class Upload {
  readonly id = crypto.randomUUID();
  readonly share = signal(0);
  readonly error = signal<unknown>(undefined);
  /** Once the server has verified it, and while it waits for those that were picked before it. */
  readonly verified = signal<Schemas["File"] | undefined>(undefined);
  readonly #wanted = new AbortController();
  #sent: string[] = [];
  #timer?: ReturnType<typeof setTimeout>;
  #wait = FIRST_WAIT_MS;

  constructor(
    readonly room: string,
    readonly file: File,
  ) {
    addEventListener("online", () => this.error.value && this.start(), this.#wanted);
  }

  async start(): Promise<void> {
    const { signal } = this.#wanted;
    const onProgress = (share: number) => {
      this.share.value = share;
    };
    clearTimeout(this.#timer);
    this.error.value = undefined;
    try {
      this.verified.value = await transfer(this.room, this.file, this.#sent, { signal, onProgress });
      handOver(this.room);
    } catch (error) {
      this.error.value = error;
      if (error instanceof ApiError && error.isPassing && !signal.aborted) this.#startLater();
      else this.#sent = [];
    }
  }

  remove(): void {
    this.#wanted.abort();
    clearTimeout(this.#timer);
    uploadsOf(this.room).value = uploadsOf(this.room).value.filter((each) => each !== this);
    handOver(this.room);
  }

  #startLater(): void {
    this.#timer = setTimeout(() => this.start(), this.#wait);
    this.#wait = Math.min(this.#wait * 2, LONGEST_WAIT_MS);
  }
}

export const uploadsOf = perRoom(() => signal<Upload[]>([]));

/** The names of files that the draft was to have, and that this tab cannot read, as after a reload. */
export const missingOf = perRoom((room) => {
  const key = privately("uploads", room);
  const missing = signal(recall<string[]>(key, "sessionStorage") ?? []);
  effect(() => {
    const names = [...missing.value, ...uploadsOf(room).value.map(({ file }) => file.name)];
    remember(key, names.length ? names : undefined, "sessionStorage");
  });
  return missing;
});

export function nameAsMissing(room: string, files: { name: string }[]): void {
  missingOf(room).value = [...missingOf(room).value, ...files.map(({ name }) => name)];
}

export function forgetMissing(room: string, name: string): void {
  missingOf(room).value = missingOf(room).value.filter((each) => each !== name);
}

export const lacksFiles = (room: string) => uploadsOf(room).value.length + missingOf(room).value.length > 0;

export function attach(room: string, files: Iterable<File>): void {
  for (const file of files) {
    const objection = objectionTo(room, file);
    if (objection) {
      toast(objection, "error");
      continue;
    }
    const upload = new Upload(room, file);
    forgetMissing(room, file.name);
    uploadsOf(room).value = [...uploadsOf(room).value, upload];
    upload.start();
  }
}

/** Files join the draft in the order in which they were picked, whichever is done first. */
function handOver(room: string): void {
  const [first] = uploadsOf(room).value;
  const file = first?.verified.value;
  if (!file) return;
  batch(() => {
    revise(room, { files: [...draftOf(room).value.files, file] });
    first.remove();
  });
}

function objectionTo(room: string, { name, size }: File): string | undefined {
  if (size > LARGEST_MB * 1024 * 1024) return t.tooLarge(name, LARGEST_MB);
  if (size === 0) return t.emptyFile(name);
  if (draftOf(room).value.files.length + uploadsOf(room).value.length >= MOST_FILES) return t.tooManyFiles(MOST_FILES);
}
