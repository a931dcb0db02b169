import { ApiError, api, ok, type Schemas } from "../api/client";
import { inRoom } from "../state/rooms";

const MEDIA_TYPE = /^[A-Za-z0-9.+-]{1,60}\/[A-Za-z0-9.+_-]{1,100}$/;
const PART_BYTES = 4 * 1024 * 1024;

interface Watcher {
  signal: AbortSignal;
  onProgress: (share: number) => void;
}

/**
 * Sends a file straight to the bucket, in parts, and has the server verify it.
 *
 * `sent` gathers the parts that have arrived. With it, another call goes on where this one has failed.
 */
export async function transfer(room: string, file: File, sent: string[], watcher: Watcher): Promise<Schemas["File"]> {
  const params = inRoom(room);
  for (let start = sent.length * PART_BYTES; start < file.size; start += PART_BYTES) {
    const part = file.slice(start, start + PART_BYTES);
    const onProgress = (share: number) => watcher.onProgress((start + share * part.size) / file.size);
    const form = await ok(api.POST("/api/v1/rooms/{room}/uploads", { params, body: { size: part.size } }));
    await post(form, part, { ...watcher, onProgress });
    sent.push(form.upload);
  }
  const [[upload = "", ...further], sha256] = [sent, await inTurn(() => digest(file))];
  const body = { upload, further, name: file.name, media_type: file.type.match(MEDIA_TYPE)?.[0], sha256 };
  return ok(api.POST("/api/v1/rooms/{room}/files", { params, body }));
}

/** Sends a file straight to the bucket, and has the server read it. For owners. */
export async function textOf(file: File): Promise<Schemas["DocumentText"]> {
  if (!file.size) return { text: "", encoding: "" };
  const form = await ok(api.POST("/api/v1/documents/uploads", { body: { size: file.size } }));
  await post(form, file, { signal: new AbortController().signal, onProgress: () => {} });
  return ok(api.POST("/api/v1/documents/texts", { body: { upload: form.upload, name: file.name } }));
}

let hashing: Promise<unknown> = Promise.resolve();

/** Hashing holds a whole file in memory, which a phone has room for only once. */
function inTurn(work: () => Promise<string>): Promise<string> {
  const result = hashing.then(work, work);
  hashing = result;
  return result;
}

async function digest(file: File): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** `fetch` reports no progress. */
function post({ url, fields }: Schemas["UploadForm"], file: Blob, { signal, onProgress }: Watcher): Promise<void> {
  signal.throwIfAborted();
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  form.append("file", file, "file");
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve();
      else reject(new ApiError(request.status, request.status ? "unavailable" : "offline"));
    };
    signal.addEventListener("abort", () => request.abort());
    request.open("POST", url);
    request.send(form);
  });
}
