import type { DiffSide } from "../api/generated";
import type { Line } from "../diff/parse";
import type { Layout, Row } from "../diff/rows";
import type { Anchor, Comment } from "./review";

type LineRow = Extract<Row, { kind: "line" }>;

/** Returns the line that a row shows on one side, with its number there. */
function lineOn({ line, split }: LineRow, side: DiffSide): { text: string; number: number } | undefined {
  const shown: Line | undefined = side === "NEW" && split && line.kind === "deleted" ? line.partner : line;
  const number = side === "OLD" ? shown?.oldNumber : shown?.newNumber;
  return shown && number !== undefined ? { text: shown.text, number } : undefined;
}

/**
 * Adds a row for each comment and each box, under its line. One whose line is not shown goes under its file's header.
 * A box whose file is gone goes to the top, since it holds what somebody has typed. A folded file hides its own.
 */
export function withComments(
  layout: Layout,
  comments: Comment[],
  boxes: [name: string, Anchor][],
  folded: Set<string>,
): Layout {
  if (comments.length + boxes.length === 0) return layout;
  const { rows, starts } = layout;
  const below = new Map<number, Row[]>();
  function add(index: number, row: Row): void {
    if (!folded.has(row.path)) below.set(index, [...(below.get(index) ?? []), row]);
  }
  function find(
    path: string,
    side: DiffSide,
  ): { header: number; lines: { index: number; text: string; number: number }[] } {
    const file = starts.findIndex((start) => rows[start]?.path === path);
    const header = starts[file] ?? -1;
    const lines = (file < 0 ? [] : rows.slice(header, starts[file + 1])).flatMap((row, offset) => {
      const line = row.kind === "line" && lineOn(row, side);
      return line ? { ...line, index: header + offset } : [];
    });
    return { header, lines };
  }

  for (const comment of comments) {
    const { id, path, side } = comment;
    const { header, lines } = find(path, side);
    const line = lines.find(({ number }) => number === comment.line);
    if (header >= 0) add(line?.index ?? header, { key: id, path, kind: "comment", comment, isAtLine: Boolean(line) });
  }
  for (const [name, anchor] of boxes) {
    const { header, lines } = find(anchor.path, anchor.side);
    // A line that has moved is followed only if no other has its text.
    const alike = lines.filter(({ text }) => text === anchor.text);
    const line = alike.length === 1 ? alike[0] : alike.find(({ number }) => number === anchor.line);
    add(line?.index ?? header, { key: name, path: anchor.path, kind: "box", side: anchor.side, line: line?.number });
  }

  const all = [...(below.get(-1) ?? []), ...rows.flatMap((row, index) => [row, ...(below.get(index) ?? [])])];
  return { rows: all, starts: all.flatMap(({ kind }, index) => (kind === "file" ? index : [])) };
}
