// The list keeps its own rows. Normalizing thousands of them into the cache would cost frames on every write.

import { readOnce } from "../api/client";
import type { TaskFilter } from "../api/generated";
import {
  type TaskCardFieldsFragment,
  type TaskGroup,
  type TaskOrder,
  TasksPlaceDocument,
  type TasksPlaceQuery,
  TasksStretchDocument,
} from "../api/generated";

export type Conditions = Omit<TaskFilter, "group">;
export type Filter = Conditions & { group: TaskGroup };

export interface Row {
  task: TaskCardFieldsFragment;
  /** Its position in the sort order. It changes when the task moves. */
  cursor: string;
  /** When it was fetched, since a running task's duration counts up from then. */
  readAt: number;
}

/** Consecutive tasks, latest first, and whether more follow them. */
export interface Stretch {
  rows: Row[];
  more: boolean;
}

export const pageSize = 100;
const largestPage = 200;

/** Finished tasks are sorted by their latest change, so that an old task's new run is on top. */
export const orderOf = ({ group }: Filter): TaskOrder => (group === "FINISHED" ? "UPDATED" : "CREATED");

/** Returns the time by which a task is listed. */
export function listedAt(filter: Filter, task: { createdAt: string; updatedAt: string }): number {
  return Date.parse(orderOf(filter) === "UPDATED" ? task.updatedAt : task.createdAt);
}

/** Returns the rows, except those of tasks that have since been fetched at another position. */
export function without(rows: Row[], fresh: Row[]): Row[] {
  const ids = new Set(fresh.map((row) => row.task.id));
  return rows.filter((row) => !ids.has(row.task.id));
}

export async function readPage(filter: Filter, after: Row | undefined, size: number): Promise<Stretch> {
  const variables = { filter, order: orderOf(filter), after: after?.cursor, first: Math.min(size, largestPage) };
  const data = await readOnce(TasksStretchDocument, variables);
  const readAt = Date.now();
  return {
    rows: data.tasks.edges.map(({ node, cursor }) => ({ task: node, cursor, readAt })),
    more: data.tasks.pageInfo.hasNextPage,
  };
}

/** Fetches the fields that determine where a task is listed. */
export async function readPlace(id: string): Promise<TasksPlaceQuery["task"]> {
  const data = await readOnce(TasksPlaceDocument, { id });
  return data.task;
}

/**
 * Returns the list with a range of its rows refetched. It keeps fetching until it reaches a row that was at or after
 * the end of the range, so the server alone decides the order and what matches, and no gap is left. A task that has
 * moved counts as a new row, since its old position says nothing about how far the fetch has come.
 */
export async function reread(filter: Filter, list: Stretch, from: number, to: number): Promise<Stretch> {
  const indexes = new Map(list.rows.map((row, index) => [row.cursor, index]));
  const indexOf = (row: Row): number => indexes.get(row.cursor) ?? -1;
  const unlessSame = (row: Row): Row => {
    const old = list.rows[indexOf(row)];
    return old && JSON.stringify(old.task) === JSON.stringify(row.task) ? old : row;
  };
  const oldest = list.rows.at(-1);
  let rows = list.rows.slice(0, from);
  for (let size = oldest ? to - from + 3 : pageSize; ; size = largestPage) {
    const page = await readPage(filter, rows.at(-1), size);
    rows = [...without(rows, page.rows), ...page.rows.map(unlessSame)];
    const last = rows.at(-1);
    if (!page.more || !oldest || !last) return { rows, more: page.more };
    const met = rows.findLastIndex((row) => indexOf(row) >= 0);
    const next = (rows[met] ? indexOf(rows[met]) : -1) + 1;
    if (next > to && next < list.rows.length) {
      const read = rows.slice(0, met + 1);
      return { rows: [...read, ...without(list.rows.slice(next), read)], more: list.more };
    }
    if (next === list.rows.length || listedAt(filter, last.task) < listedAt(filter, oldest.task))
      return { rows, more: true };
  }
}
