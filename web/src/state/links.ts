import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { everyPage } from "../api/everyPage";
import { coalesced } from "../sync/coalesced";

export type UnusedLink = Schemas["UnusedLink"];

/** The unused links and codes of one's own account. An owner has everyone's, and the invitations. */
export const unusedLinks = signal<UnusedLink[]>([]);

export const refreshLinks = coalesced(async () => {
  unusedLinks.value = await everyPage(async (cursor) => {
    const { links, next } = await ok(api.GET("/api/v1/sign-in-links", { params: { query: { cursor } } }));
    return { items: links, next };
  });
});

/** The list is read again on a failure too: the link may have been used meanwhile. */
export async function withdraw({ id }: UnusedLink): Promise<void> {
  await ok(api.DELETE("/api/v1/sign-in-links/{link}", { params: { path: { link: id } } })).finally(refreshLinks);
}

/** For a dialog that makes links or codes. The server's list may lag, so it is read when the dialog closes. */
export function useLinkMaking(): void {
  useEffect(() => () => void refreshLinks().catch(() => {}), []);
}
