// The unchanged lines that a patch leaves out. Only the session's runner has them.
import { useState } from "react";
import { readOnce } from "../api/client";
import { type DiffFileFragment, DiffFileTextDocument } from "../api/generated";
import { type Hunk, type Line, unchangedLines } from "./parse";

/** The unchanged lines above a hunk, or below the last one. */
export interface Gap {
  index: number;
  oldStart: number;
  newStart: number;
  /** Undefined for the gap that ends the file. */
  size?: number;
}

/** How many of a gap's lines are shown, counted from each of its ends. */
export interface Shown {
  top: number;
  bottom: number;
}

/** What has been asked for of one version of a file. */
export interface Context {
  patch: string;
  text?: string[];
  gaps: Record<number, Shown & { lines: Line[] }>;
  /** The gap for which the file is being read or, with an error, could not be. */
  asked?: { index: number; error?: unknown };
}

/** Git shows this many unchanged lines after a change, unless the file ends first. */
const usualContext = 3;

/** Returns the gap above each hunk, and then the one below the last. A gap that is known to be empty is undefined. */
export function gapsOf(file: DiffFileFragment, hunks: Hunk[]): (Gap | undefined)[] {
  if (file.change === "ADDED" || file.change === "DELETED") return [];
  let [oldStart, newStart] = [1, 1];
  const gaps = hunks.map((hunk, index): Gap | undefined => {
    const gap = { index, oldStart, newStart, size: hunk.newStart - newStart };
    [oldStart, newStart] = [hunk.oldStart + hunk.oldLines, hunk.newStart + hunk.newLines];
    return gap.size > 0 ? gap : undefined;
  });
  const tail = hunks.at(-1)?.lines.slice(-usualContext);
  const mayGoOn = !file.truncated && tail?.every(({ kind, ending }) => kind === "same" && ending !== "none");
  return [...gaps, mayGoOn ? { index: hunks.length, oldStart, newStart } : undefined];
}

export type Contexts = ReadonlyMap<string, Context>;

/** Returns what has been asked for of a file, unless the file has changed since. */
export function contextOf(contexts: Contexts, { path, patch }: DiffFileFragment): Context {
  const context = contexts.get(path);
  return context?.patch === patch ? context : { patch, gaps: {} };
}

/** Returns each file's context, and a function that shows more of a gap and returns whether it could. */
export function useContexts(
  sessionId: string,
  ref: string,
): [Contexts, (file: DiffFileFragment, gap: Gap, more: Shown) => Promise<boolean>] {
  const [contexts, setContexts] = useState<Contexts>(new Map());
  async function expand(file: DiffFileFragment, gap: Gap, more: Shown): Promise<boolean> {
    const { path } = file;
    const { index, oldStart, newStart, size = Number.POSITIVE_INFINITY } = gap;
    const update = (change: (now: Context) => Partial<Context>): void =>
      setContexts((all) => {
        const now = contextOf(all, file);
        return new Map(all).set(path, { ...now, ...change(now) });
      });
    async function read(): Promise<string[]> {
      update(() => ({ asked: { index } }));
      const { fileText } = await readOnce(DiffFileTextDocument, { sessionId, ref, path });
      return fileText.replace(/\n$/, "").split("\n");
    }
    try {
      const text = contextOf(contexts, file).text ?? (await read());
      update(({ gaps }) => {
        const hidden = text.slice(newStart - 1, newStart - 1 + size);
        const now = gaps[index] ?? { top: 0, bottom: 0, lines: unchangedLines(hidden, oldStart, newStart, path) };
        const top = Math.min(now.top + more.top, now.lines.length - now.bottom);
        const bottom = Math.min(now.bottom + more.bottom, now.lines.length - top);
        return { text, asked: undefined, gaps: { ...gaps, [index]: { ...now, top, bottom } } };
      });
      return true;
    } catch (error) {
      update(() => ({ asked: { index, error } }));
      return false;
    }
  }
  return [contexts, expand];
}
