import type { DiffFileFragment, DiffSide } from "../api/generated";
import type { Comment } from "../review/review";
import { type Context, type Contexts, contextOf, type Gap, gapsOf } from "./context";
import { type Line, type Parsed, parse } from "./parse";

type Content =
  | { kind: "file"; file: DiffFileFragment }
  | { kind: "hunk" | "note"; text: string }
  | { kind: "line"; line: Line; split: boolean }
  // How many lines are hidden is undefined at the end of a file that has not been read.
  | { kind: "gap"; file: DiffFileFragment; gap: Gap; hidden?: number; text: string; asked: Context["asked"] }
  | { kind: "comment"; comment: Comment; isAtLine: boolean }
  // A box for a new comment. Its line is undefined if the diff does not show it.
  | { kind: "box"; side: DiffSide; line?: number };

export type Row = { key: string; path: string } & Content;

export interface Layout {
  rows: Row[];
  /** The row of each file's header. */
  starts: number[];
}

/** Each file's last patch, parsed. A file that did not change keeps its lines, and so its colours. */
export type Parses = Map<string, Parsed & { patch: string }>;

/** Lays files out as one list of rows. In the split view a deleted line's row also holds its partner. */
export function layOut(
  files: DiffFileFragment[],
  folded: Set<string>,
  splitView: boolean,
  parses: Parses,
  contexts: Contexts,
): Layout {
  const rows: Row[] = [];
  const starts = files.map((file) => {
    const { path, patch } = file;
    const start = rows.push({ key: `file ${path}`, path, kind: "file", file }) - 1;
    if (folded.has(path)) return start;
    let parsed = parses.get(path);
    if (parsed?.patch !== patch) {
      parsed = { patch, ...parse(patch, file) };
      parses.set(path, parsed);
    }
    const add = (row: Content, name = `${rows.length - start}`): unknown =>
      rows.push({ key: `${name} ${path}`, path, ...row });
    const split = splitView && file.change !== "ADDED" && file.change !== "DELETED"; // These have only one side.
    const note = noteOn(file, parsed);
    if (note) add({ kind: "note", text: note });
    const addLines = (lines: Line[]): void => {
      for (const line of lines)
        if (!(split && line.kind === "added" && line.partner)) add({ kind: "line", line, split });
    };
    const context = contextOf(contexts, file);
    const addGap = (gap: Gap, text: string): void => {
      const { lines, top = 0, bottom = 0 } = context.gaps[gap.index] ?? {};
      const hidden = lines ? lines.length - top - bottom : gap.size;
      const asked = context.asked?.index === gap.index ? context.asked : undefined;
      addLines(lines?.slice(0, top) ?? []);
      if (hidden !== 0)
        add({ kind: "gap", file, gap, hidden, text: bottom > 0 ? "" : text, asked }, `gap ${gap.index}`);
      addLines(lines?.slice(lines.length - bottom) ?? []);
    };
    const gaps = gapsOf(file, parsed.hunks);
    parsed.hunks.forEach(({ header, lines }, index) => {
      if (gaps[index]) addGap(gaps[index], header);
      else add({ kind: "hunk", text: header });
      addLines(lines);
    });
    const last = gaps.at(-1);
    if (last) addGap(last, "");
    if (file.truncated && !file.isBinary) {
      add({
        kind: "note",
        text: "Only the first 1 MiB of this file's changes is shown. Download the patch for the rest.",
      });
    }
    return start;
  });
  return { rows, starts };
}

const modes: Record<string, string> = {
  100644: "a plain file",
  100755: "an executable file",
  120000: "a symbolic link",
  160000: "a submodule",
};

/** Describes the changes to a file that its lines cannot show. */
function noteOn(file: DiffFileFragment, { hunks, oldMode, newMode, unreadable }: Parsed): string {
  if (unreadable) return "This file's changes cannot be shown. Download the patch to read them.";
  const notes = [];
  const mode = oldMode ?? newMode ?? "100644";
  if (oldMode && newMode) {
    notes.push(
      `Changed from ${modes[oldMode] ?? "a file"} (${oldMode}) to ${modes[newMode] ?? "a file"} (${newMode}).`,
    );
  } else if (mode !== "100644") {
    notes.push(`This ${oldMode ? "was" : "is"} ${modes[mode] ?? "a file"} (${mode}).`);
  }
  if (file.isBinary) notes.push("A binary file, which has no lines to show.");
  else if (hunks.length === 0 && file.change === "RENAMED") notes.push("Renamed, with the same content.");
  else if (hunks.length === 0 && file.change !== "MODIFIED") notes.push("An empty file.");
  return notes.join(" ");
}
