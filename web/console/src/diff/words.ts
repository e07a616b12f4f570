import { diffWordsWithSpace } from "diff";
import type { Line } from "./parse";
import type { Token } from "./syntax";

/** A range of a line that the paired line either shares or does not. */
export interface Stretch {
  changed: boolean;
  tokens: Token[];
}

type Part = { changed: boolean; length: number };

const longestCompared = 4000;
const mostEdits = 100;
const leastShared = 0.3;

/**
 * Splits a line into the parts that the paired line shares and those that it does not. Lines that share little are
 * not split, since nearly everything would be marked.
 */
export function changedParts({ kind, text, partner }: Line): Part[] {
  const whole = [{ changed: false, length: text.length }];
  if (!partner || text.length + partner.text.length > longestCompared) return whole;
  const [before, after] = kind === "added" ? [partner.text, text] : [text, partner.text];
  const changes = diffWordsWithSpace(before, after, { maxEditLength: mostEdits }) ?? [];
  const shared = changes.reduce((sum, each) => sum + (each.added || each.removed ? 0 : each.value.trim().length), 0);
  if (changes.length === 0 || shared < leastShared * Math.min(before.trim().length, after.trim().length)) return whole;

  const own = changes.filter((each) => !(kind === "added" ? each.removed : each.added));
  const parts: Part[] = [];
  own.forEach(({ added, removed, value }, index) => {
    const last = parts.at(-1);
    const next = own[index + 1];
    const bridges = value === " " && Boolean(last?.changed && (next?.added || next?.removed));
    const changed = added || removed || bridges;
    if (last?.changed === changed) last.length += value.length;
    else parts.push({ changed, length: value.length });
  });
  return parts;
}

/** Distributes a line's tokens among its parts, and splits a token that spans two parts. */
export function stretches(parts: Part[], tokens: Token[]): Stretch[] {
  let end = 0;
  return parts.map(({ changed, length }) => {
    const start = end;
    end += length;
    let at = 0;
    const cut = tokens.map(({ text, scope }) => {
      const from = at;
      at += text.length;
      return { scope, text: text.slice(Math.max(start - from, 0), Math.max(end - from, 0)) };
    });
    return { changed, tokens: cut.filter(({ text }) => text) };
  });
}
