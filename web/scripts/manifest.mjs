// What a phone or a desktop needs to install the chat as an app.
import { createHash } from "node:crypto";

/** `tile` is a square PNG of 512 px beside it, whose middle survives any mask. */
export function manifestOf(tile) {
  const contents = JSON.stringify({
    name: "Threadcrew",
    id: "/",
    start_url: "/",
    scope: "/",
    display: "standalone",
    background_color: "#ffffff",
    icons: ["any", "maskable"].map((purpose) => ({ src: tile, sizes: "512x512", type: "image/png", purpose })),
  });
  const hash = createHash("sha256").update(contents).digest("hex").slice(0, 8);
  return { path: `assets/app-${hash}.webmanifest`, contents };
}
