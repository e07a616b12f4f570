import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

// These MIT packages ship no licence file. Each gets that of a package by the same authors.
const sameLicenceAs = {
  "@graphiql/plugin-doc-explorer": "graphiql",
  "@graphiql/plugin-history": "graphiql",
  "react-compiler-runtime": "react",
  "toggle-selection": "copy-to-clipboard",
};

/** Returns the licence of every package that has code in the bundle that esbuild's metafile describes. */
export async function notices(metafile) {
  const folders = Object.values(metafile.outputs)
    .flatMap((output) => Object.keys(output.inputs))
    .flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const entries = await Promise.all([...new Set(folders)].sort().map(notice));
  return ["Errand's playground includes the following software.\n", ...entries].join(`\n${"-".repeat(80)}\n`);
}

async function notice(folder) {
  const { name, version } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const source = name in sameLicenceAs ? join("node_modules", sameLicenceAs[name]) : folder;
  const file = (await readdir(source)).sort().find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) {
    throw new Error(`${name} has no licence file. Find its licence, and add it to sameLicenceAs in notices.js.`);
  }
  const text = await readFile(join(source, file), "utf8");
  return `${name} ${version}\n\n${text.replaceAll("\r\n", "\n").trim()}\n`;
}
