// Builds into functions/web/static/, which is committed so that users need no Node.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { licences } from "./licences.mjs";
import { manifestOf } from "./manifest.mjs";

const into = process.argv[2] ?? "../functions/web/static";

const { metafile, outputFiles } = await build({
  entryPoints: ["src/main.tsx", "src/icon.svg", "src/tile.png"],
  outdir: "assets",
  entryNames: "[name]-[hash]",
  chunkNames: "[name]-[hash]",
  assetNames: "[name]-[hash]",
  loader: { ".svg": "copy", ".png": "copy", ".woff2": "file" },
  target: ["chrome123", "firefox120", "safari17.5"],
  format: "esm",
  charset: "utf8",
  bundle: true,
  splitting: true,
  minify: true,
  legalComments: "none",
  metafile: true,
  write: false,
});

const outputs = Object.entries(metafile.outputs);
const [script, { cssBundle: styles, imports }] = outputs.find(([, output]) => output.entryPoint === "src/main.tsx");
const [icon] = outputs.find(([path]) => path.endsWith(".svg"));
const [tile] = outputs.find(([path]) => path.endsWith(".png"));
const manifest = manifestOf(basename(tile));
const preloads = imports
  .filter(({ kind }) => kind === "import-statement")
  .map(({ path }) => `<link rel="modulepreload" href="${path}">`);
const slots = { script, styles, icon, tile, manifest: manifest.path, preloads: preloads.join("") };
const page = (await readFile("src/index.html", "utf8")).replace(/__(\w+)__/g, (_, slot) => slots[slot]);

await rm(into, { recursive: true, force: true });
await mkdir(join(into, "assets"), { recursive: true });
await writeFile(join(into, "index.html"), page);
await writeFile(join(into, "licences.txt"), await licences(Object.keys(metafile.inputs)));
for (const { path, contents } of [...outputFiles, manifest]) {
  // The main style sheet already holds those of the lazy chunks.
  if (!path.endsWith(".css") || path.endsWith(basename(styles))) {
    await writeFile(join(into, "assets", basename(path)), contents);
  }
}
