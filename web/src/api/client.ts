import { signal } from "@preact/signals";
import createClient from "openapi-fetch";
import { locale } from "../preferences/language";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** Null when signed out, and undefined until that is known. */
export const me = signal<Schemas["Person"] | null>();

const PATIENCE_MS = 35_000; // API Gateway gives up after 30 seconds

export const api = createClient<paths>({
  headers: { "x-threadcrew": "1" },
  fetch(request) {
    request.headers.set("accept-language", locale.value);
    return fetch(request, { signal: AbortSignal.timeout(PATIENCE_MS) });
  },
});

export class ApiError extends Error {
  constructor(
    /** Zero if no response came. */
    readonly status: number,
    readonly code: string,
    message = code,
    /** Which part of the request is at fault, and why, if the server has said. */
    readonly fault: Pick<Schemas["Failure"], "field" | "rule" | "limit"> = {},
  ) {
    super(message);
  }

  /** The same request may well succeed later. */
  get isPassing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

type Reply<T> = { data?: T; error?: Partial<Schemas["Error"]>; response: Response };

/** The body of a successful reply. Anything else is thrown as an `ApiError`. */
export async function ok<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError(0, "offline");
  });
  if (response.ok) return data as T;
  // API Gateway's own errors have another shape.
  const { code, message, ...fault } = error?.error ?? { code: "unavailable" };
  if (code === "signed_out") me.value = null;
  throw new ApiError(response.status, code, message, fault);
}
