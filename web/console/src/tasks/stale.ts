import type { Change } from "../api/feed";
import { groupsOf, movesTask } from "./groups";
import { type Filter, listedAt, orderOf, pageSize, readPlace, type Stretch } from "./read";

/** The first and the last index of some rows. */
export type Span = [from: number, to: number];

/** Tasks that were created or changed at the same moment may be listed out of time order by up to this many rows. */
const margin = 25;

/** With more unknown tasks than this, reading the list again is cheaper than asking where each belongs. */
const mostLookups = 20;

export const everything = (list: Stretch): Span[] => [[0, Math.max(list.rows.length - 1, 0)]];

/** Returns the ranges of a list that some changes may have made stale. */
export async function staleSpans(filter: Filter, list: Stretch, changes: Change[]): Promise<Span[]> {
  const idsOf = (some: Change[]): Set<string> => new Set(some.flatMap((change) => change.taskId ?? []));
  const around = (index: number): Span => [Math.max(index - margin, 0), index + margin];
  const changed = idsOf(changes);
  const sessions = new Set(changes.flatMap((change) => change.sessionId ?? []));
  const created = idsOf(changes.filter((change) => change.type === "TaskCreated"));
  const moved = idsOf(changes.filter(movesTask));

  // When the list is sorted by latest change, a task that has left its position may be at the top, which is fetched
  // last.
  const rises = orderOf(filter) === "UPDATED";
  const spans: Span[] = rises ? [[0, 0]] : [];
  list.rows.forEach(({ task }, index) => {
    if (changed.has(task.id) || sessions.has(task.currentExecution?.session.id ?? "")) spans.push([index, index]);
    if (!rises) moved.delete(task.id);
  });
  const unknown = [...moved].filter((id) => !created.has(id));
  if (unknown.length > mostLookups) return everything(list);
  if (created.size > 0) spans.push(around(0));
  for (const task of await Promise.all(unknown.map(readPlace))) {
    if (!task || !groupsOf(task).includes(filter.group) || (filter.botId && filter.botId !== task.bot.id)) continue;
    const index = list.rows.findIndex((row) => listedAt(filter, row.task) <= listedAt(filter, task));
    spans.push(around(index < 0 ? list.rows.length : index));
  }
  return spans;
}

/**
 * Merges spans that are near each other, and returns them last first, so that refetching one does not shift the
 * others.
 */
export function joined(spans: Span[]): Span[] {
  const all: Span[] = [];
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = all.at(-1);
    if (last && from - last[1] < pageSize / 2) last[1] = Math.max(last[1], to);
    else all.push([from, to]);
  }
  return all.reverse();
}
