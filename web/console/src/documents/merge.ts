import { diffArrays } from "diff";
import { markers } from "./edit";

/** Lines that replace a range of the base's lines. */
interface Hunk {
  from: number;
  to: number;
  lines: string[];
}

function hunksOf(base: string[], text: string): Hunk[] {
  const lines = text.split("\n");
  const parts = diffArrays(base, lines, { timeout: 1000 });
  if (!parts) return [{ from: 0, to: base.length, lines }];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const end = added ? at : at + value.length;
    if (added || removed) {
      const last = hunks.at(-1);
      const before = last?.to === at ? hunks.pop() : undefined;
      hunks.push({ from: before?.from ?? at, to: end, lines: (before?.lines ?? []).concat(added ? value : []) });
    }
    at = end;
  }
  return hunks;
}

function apply(base: string[], from: number, to: number, hunks: Hunk[]): string[] {
  const pieces = hunks.flatMap((hunk, i) => base.slice(hunks[i - 1]?.to ?? from, hunk.from).concat(hunk.lines));
  return pieces.concat(base.slice(hunks.at(-1)?.to ?? from, to));
}

/** Merges two edits of one text, line by line. Where they conflict, both are kept, between git-style markers. */
export function merge(baseText: string, mine: string, theirs: string): { text: string; clashes: number } {
  const base = baseText.split("\n");
  const myHunks = new Set(hunksOf(base, mine));
  const groups: { from: number; to: number; hunks: Hunk[] }[] = [];
  for (const hunk of [...myHunks, ...hunksOf(base, theirs)].sort((a, b) => a.from - b.from || a.to - b.to)) {
    const group = groups.at(-1);
    if (group && (hunk.from < group.to || hunk.from === group.from)) {
      group.to = Math.max(group.to, hunk.to);
      group.hunks.push(hunk);
    } else groups.push({ from: hunk.from, to: hunk.to, hunks: [hunk] });
  }
  let clashes = 0;
  const merged = groups.map(({ from, to, hunks }) => {
    const side = (isMine: boolean): Hunk[] => hunks.filter((hunk) => myHunks.has(hunk) === isMine);
    const [ours, others] = [apply(base, from, to, side(true)), apply(base, from, to, side(false))];
    if (side(true).length === 0) return { from, to, lines: others };
    if (side(false).length === 0 || JSON.stringify(ours) === JSON.stringify(others)) return { from, to, lines: ours };
    clashes++;
    return { from, to, lines: [markers.mine, ...ours, "=======", ...others, markers.theirs] };
  });
  return { text: apply(base, 0, base.length, merged).join("\n"), clashes };
}
