import { useEffect, useEffectEvent, useRef, useState } from "react";
import { codeOf } from "../api/errors";
import type { Change } from "../api/feed";
import { useChanges } from "../api/live";

interface Edge<Item> {
  cursor: string;
  node: Item;
}

interface Source<Item> {
  /** Reads one page. It gives nothing if the list's owner is gone. */
  read: (page: {
    first: number;
    after?: string;
  }) => Promise<{ edges: Edge<Item>[]; pageInfo: { hasNextPage: boolean } } | undefined>;
  on: (change: Change) => boolean;
  /** How many to show at first, and to add each time. */
  step: number;
  /** Says that an item will never change or move. A run of those at the start is not read again. */
  isFinal?: (item: Item) => boolean;
}

export interface Paged<Item> {
  items: Item[] | undefined;
  error: unknown;
  /** Reads again. It never throws. */
  refetch: () => Promise<void>;
  /** Shows more. It is undefined at the end of the list. */
  more: (() => Promise<void>) | undefined;
}

const largestPage = 200;

/** Keeps the start of a list fresh as a whole, so that no item is doubled or missed where two pages meet. */
export function usePaged<Item>({ read, on, step, isFinal }: Source<Item>): Paged<Item> {
  const [shown, setShown] = useState<{ edges: Edge<Item>[]; hasMore: boolean }>();
  const [error, setError] = useState<unknown>();
  const wanted = useRef(step);
  const turns = useRef({ begun: 0, shown: 0 });

  async function refetch(): Promise<void> {
    const turn = ++turns.current.begun;
    const known = shown?.edges ?? [];
    const firstOpen = known.findIndex(({ node }) => !isFinal?.(node));
    const edges = known.slice(0, firstOpen < 0 ? undefined : firstOpen);
    let hasMore = true;
    try {
      while (hasMore && edges.length < wanted.current) {
        const first = Math.min(wanted.current - edges.length, largestPage);
        const page = await read({ first, after: edges.at(-1)?.cursor });
        edges.push(...(page?.edges ?? []));
        hasMore = page?.pageInfo.hasNextPage ?? false;
      }
    } catch (failure) {
      if (turn === turns.current.begun) setError(failure);
      return;
    }
    if (turn < turns.current.shown) return;
    turns.current.shown = turn;
    setShown({ edges, hasMore });
    setError(undefined);
  }

  useChanges(on, refetch);
  useFirstRead(refetch, error);

  function more(): Promise<void> {
    wanted.current += step;
    return refetch();
  }
  return { items: shown?.edges.map(({ node }) => node), error, refetch, more: shown?.hasMore ? more : undefined };
}

/** Reads on mounting, and again after an error that will pass. */
export function useFirstRead(read: () => unknown, error: unknown): void {
  const latest = useEffectEvent(read);
  useEffect(() => void latest(), []);
  useEffect(() => {
    if (codeOf(error) !== "UNAVAILABLE" && codeOf(error) !== "UNAUTHENTICATED") return;
    const retrying = setTimeout(() => latest(), 2000);
    return () => clearTimeout(retrying);
  }, [error]);
}
