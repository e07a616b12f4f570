// Writes the playground to internal/server/api/webui/playground/dist. The same sources and lock file give the same bytes.
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { notices } from "./notices.js";

const dist = "../../internal/server/api/webui/playground/dist";

// GraphiQL's style sheet holds 350 kB of fonts as data: URLs. The system's fonts need no bytes and no hole in the CSP.
const withoutFonts = {
  name: "without-fonts",
  setup(bundler) {
    bundler.onLoad({ filter: /graphiql.dist.style\.css$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/@font-face\s*\{[^}]*\}/g, ""),
      loader: "css",
    }));
  },
};

await rm(dist, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { playground: "src/main.tsx", icon: "src/icon.svg" },
  outdir: join(dist, "assets"),
  entryNames: "[name]-[hash]",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".graphql": "text", ".svg": "copy" },
  alias: { "react-remove-scroll": "./src/no-scroll-lock.ts" },
  plugins: [withoutFonts],
  legalComments: "none",
  banner: { js: "/*! Third-party licences: /playground/licenses.txt */" },
  metafile: true,
  logLevel: "warning",
});

let page = await readFile("src/index.html", "utf8");
for (const output of Object.keys(metafile.outputs)) {
  const hashed = basename(output);
  page = page.replace(`"${hashed.replace(/-\w+\./, ".")}"`, `"/playground/assets/${hashed}"`);
}
await writeFile(join(dist, "index.html"), page);
await writeFile(join(dist, "licenses.txt"), await notices(metafile));
