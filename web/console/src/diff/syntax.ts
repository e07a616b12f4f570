// Code is highlighted one passage at a time, and only once it has stayed in view, so the cost does not grow with the
// diff.
import { useCallback, useSyncExternalStore } from "react";

export interface Token {
  text: string;
  /** Its highlight.js scope, such as "keyword". */
  scope?: string;
}

/** Consecutive lines of one side of a hunk. */
export interface Passage {
  path: string;
  lines: string[];
  size: number;
  tokens?: Token[][];
  readers: Set<() => void>;
  timer?: number;
}

export interface Place {
  passage: Passage;
  index: number;
}

const mostLines = 300;
const mostCharacters = 12_000;
const longestLine = 1000;
const inViewFor = 50;

/** Adds a line to the last passage or to a new one, and returns where it is. A very long line stays plain. */
export function addToPassage(passages: Passage[], path: string, text: string): Place | undefined {
  if (path === "" || text.length > longestLine) return undefined;
  let passage = passages.at(-1);
  if (!passage || passage.lines.length >= mostLines || passage.size >= mostCharacters) {
    passage = { path, lines: [], size: 0, readers: new Set() };
    passages.push(passage);
  }
  passage.size += text.length;
  return { passage, index: passage.lines.push(text) - 1 };
}

async function colour(passage: Passage): Promise<void> {
  const { highlight } = await import("./highlight");
  if (passage.tokens || passage.readers.size === 0) return;
  passage.tokens = highlight(passage.path, passage.lines.join("\n"));
  for (const reader of passage.readers) reader();
}

/** Returns a line's tokens, once there are any. */
export function useTokens(place: Place | undefined): Token[] | undefined {
  const passage = place?.passage;
  const subscribe = useCallback(
    (reader: () => void) => {
      if (!passage || passage.tokens) return () => {};
      if (passage.readers.size === 0) {
        passage.timer = setTimeout(() => colour(passage).catch(() => {}), inViewFor); // Plain code reads well enough.
      }
      passage.readers.add(reader);
      return () => {
        passage.readers.delete(reader);
        if (passage.readers.size === 0) clearTimeout(passage.timer);
      };
    },
    [passage],
  );
  return useSyncExternalStore(subscribe, () => place?.passage.tokens?.[place.index]);
}
