import { useEffect, useMemo, useState, useSyncExternalStore } from "react";
import type { Change } from "../api/feed";
import { useChanges } from "../api/live";
import { useRetry } from "../api/retry";
import { movesTask } from "./groups";
import { type Filter, pageSize, readPage, reread, type Stretch, without } from "./read";
import { everything, joined, type Span, staleSpans } from "./stale";

/**
 * The tasks that match a filter, as far as they have been loaded. Loads run one at a time, so an earlier one never
 * overwrites a later one.
 */
export class Listing {
  /** The error is that of the next page. */
  state: { list?: Stretch; error?: unknown } = {};
  readonly filter: Filter;
  private readonly watchers = new Set<() => void>();
  private turn: Promise<unknown> = Promise.resolve();
  private extending = false;

  constructor(filter: Filter) {
    this.filter = filter;
  }

  watch = (watcher: () => void): (() => void) => {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  };

  /** Reads the next page, if there is one. */
  extend = async (): Promise<void> => {
    if (this.extending) return;
    this.extending = true;
    await this.inTurn(async () => {
      const { rows = [], more = true } = this.state.list ?? {};
      try {
        const page = more ? await readPage(this.filter, rows.at(-1), pageSize) : { rows: [], more };
        this.set({ list: { rows: [...without(rows, page.rows), ...page.rows], more: page.more }, error: undefined });
      } catch (error) {
        this.set({ error });
      } finally {
        this.extending = false;
      }
    });
  };

  /** Refetches the rows that some changes affect, or all rows if changes is null. */
  follow(changes: Change[] | null): Promise<void> {
    return this.refetchSpans((list) => (changes ? staleSpans(this.filter, list, changes) : everything(list)));
  }

  /** Refetches the rows in a range that are waiting for an agent, because the reason changes without an event. */
  checkWaits([from, to]: Span): Promise<void> {
    const waits = ({ rows }: Stretch): boolean =>
      rows.slice(from, to + 1).some(({ task }) => task.currentExecution?.waitingFor);
    return this.refetchSpans((list) => (waits(list) ? [[from, to]] : []));
  }

  private refetchSpans(find: (list: Stretch) => Span[] | Promise<Span[]>): Promise<void> {
    return this.inTurn(async () => {
      let { list } = this.state;
      if (!list) return;
      for (const [from, to] of joined(await find(list))) list = await reread(this.filter, list, from, to);
      if (list !== this.state.list) this.set({ list });
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => {});
    return done;
  }

  private set(next: Listing["state"]): void {
    this.state = { ...this.state, ...next };
    for (const watcher of this.watchers) watcher();
  }
}

/** Returns the live list for a filter. While a new filter's first page loads, it returns the previous list. */
export function useListing(filter: Filter): { listing: Listing } & Listing["state"] {
  const { group } = filter;
  const key = JSON.stringify(filter);
  const wanted = useMemo(() => new Listing(JSON.parse(key)), [key]);
  const state = useSyncExternalStore(wanted.watch, () => wanted.state);
  const [shown, setShown] = useState(wanted);
  if (shown !== wanted && (state.list || state.error)) setShown(wanted);

  useEffect(() => void wanted.extend(), [wanted]);
  useRetry(state.error, wanted.extend);
  useChanges(
    (change) =>
      movesTask(change) ||
      (group !== "IN_PROGRESS" && change.type.startsWith("Pretask")) || // A failed prompt may have left its queue.
      (group === "FINISHED" && !!change.documentId) || // New instructions are a change too.
      (group === "IN_PROGRESS" && !!change.taskId && change.type !== "MessageAdded"),
    (changes) => wanted.follow(changes),
  );
  return { listing: shown, ...shown.state };
}
