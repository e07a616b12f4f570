import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { addToPassage, type Passage, type Place } from "./syntax";

export interface Line {
  kind: "same" | "added" | "deleted";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The line that it replaces, or that replaces it. */
  partner?: Line;
  ending: "LF" | "CRLF" | "none";
  place?: Place;
}

export interface Hunk extends Omit<StructuredPatchHunk, "lines"> {
  header: string;
  lines: Line[];
}

export interface Parsed {
  hunks: Hunk[];
  oldMode?: string;
  newMode?: string;
  unreadable?: boolean;
}

/** Parses one file's patch. Its path, if given, chooses the language to highlight. */
export function parse(patch: string, { path = "", truncated = false } = {}): Parsed {
  let parts: StructuredPatch[];
  try {
    parts = parsePatch(truncated ? closeLastHunk(patch) : patch); // A file that changes its type has two parts.
  } catch {
    return { hunks: [], unreadable: true };
  }
  const headers = patch.split("\n").filter((line) => line.startsWith("@@ "));
  return {
    hunks: parts
      .flatMap((part) => part.hunks)
      .map((hunk, index) => ({ ...hunk, header: headers[index] ?? "", lines: pair(linesOf(hunk, path)) })),
    oldMode: parts[0]?.oldMode,
    newMode: parts.at(-1)?.newMode,
  };
}

/** Corrects the last hunk header of a truncated patch to count only the lines that remain. */
function closeLastHunk(patch: string): string {
  const lines = patch.split("\n");
  if (lines.at(-1) === "" || lines.at(-1)?.startsWith("@")) lines.pop();
  const at = lines.findLastIndex((line) => line.startsWith("@@ "));
  if (at < 0) return patch;
  const side = (sign: string): number =>
    lines.slice(at + 1).filter(([first]) => first === " " || first === sign).length;
  const header = lines[at]?.replace(/^@@ -(\d+)\S* \+(\d+)\S*/, `@@ -$1,${side("-")} +$2,${side("+")}`);
  return lines.with(at, header ?? "").join("\n");
}

/**
 * Escapes bidirectional control characters, so that a line is displayed in the order in which a compiler reads it.
 */
export function visible(text: string): string {
  return text.replace(
    /[\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`,
  );
}

/** Makes lines of a part of a file that did not change. */
export function unchangedLines(texts: string[], oldStart: number, newStart: number, path: string): Line[] {
  return linesOf({ oldStart, newStart, lines: texts.map((text) => ` ${text}`) }, path);
}

function linesOf(hunk: Pick<StructuredPatchHunk, "oldStart" | "newStart" | "lines">, path: string): Line[] {
  const lines: Line[] = [];
  const [before, after]: [Passage[], Passage[]] = [[], []];
  let { oldStart, newStart } = hunk;
  for (const raw of hunk.lines) {
    if (raw.startsWith("\\")) {
      const last = lines.at(-1);
      if (last) last.ending = "none";
      continue;
    }
    const kind = raw.startsWith("+") ? "added" : raw.startsWith("-") ? "deleted" : "same";
    const ending = raw.endsWith("\r") ? "CRLF" : "LF";
    const line: Line = { kind, ending, text: visible(raw.slice(1, ending === "CRLF" ? -1 : undefined)) };
    if (kind !== "added") {
      line.oldNumber = oldStart++;
      line.place = addToPassage(before, path, line.text);
    }
    if (kind !== "deleted") {
      line.newNumber = newStart++;
      line.place = addToPassage(after, path, line.text);
    }
    lines.push(line);
  }
  return lines;
}

/** Pairs each run of deleted lines with the added ones that follow it, in order. */
function pair(lines: Line[]): Line[] {
  let [deleted, taken]: [Line[], number] = [[], 0];
  for (const line of lines) {
    if (line.kind === "added") {
      line.partner = deleted[taken++];
      if (line.partner) line.partner.partner = line;
      continue;
    }
    if (line.kind === "same" || taken > 0) [deleted, taken] = [[], 0];
    if (line.kind === "deleted") deleted.push(line);
  }
  return lines;
}
