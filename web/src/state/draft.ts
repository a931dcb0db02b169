import { effect, signal } from "@preact/signals";
import type { Schemas } from "../api/client";
import { recall, remember } from "../preferences/storage";
import { perRoom } from "./perRoom";
import { privately } from "./session";

export interface Draft {
  text: string;
  /** Whom completion put in the text. It decides between namesakes. */
  picked: Schemas["Contact"][];
  quote?: Schemas["Quoted"] & { thread: string };
  files: Schemas["File"][];
}

export const BLANK: Draft = { text: "", picked: [], files: [] };

export const draftOf = perRoom((room) => {
  const key = privately("draft", room);
  const draft = signal(recall<Draft>(key) ?? BLANK);
  effect(() => void remember(key, isBlank(draft.value) ? undefined : draft.value));
  return draft;
});

export function revise(room: string, change: Partial<Draft>): void {
  draftOf(room).value = { ...draftOf(room).value, ...change };
}

/** Puts a message that was not sent before whatever is being written. */
export function putBack(room: string, message: Pick<Draft, "text" | "files"> & Partial<Draft>): void {
  const { text, files } = draftOf(room).value;
  revise(room, { ...message, text: `${message.text}\n${text}`.trim(), files: [...message.files, ...files] });
}

export function isBlank({ text, files }: Draft): boolean {
  return !text.trim() && files.length === 0;
}
