import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Virtualizer } from "virtua";
import { useLocation } from "wouter";
import { useViewer } from "../account/viewer";
import { useHotkeys } from "../ui/hotkey";
import { useMedia } from "../ui/media";
import { Failure } from "../ui/States";
import { readWaitsEvery } from "../ui/waiting";
import { useAnchor } from "./anchor";
import type { Listing } from "./listing";
import type { Stretch } from "./read";
import type { Span } from "./stale";
import { cardHeight, stacked, TaskCard } from "./TaskCard";
import styles from "./Tasks.module.css";

interface Props {
  listing: Listing;
  list: Stretch;
  /** Why the next page is missing. */
  error: unknown;
  openId?: string;
  /** It is undefined unless the person is selecting tasks. */
  selected?: Set<string>;
  onToggle: (taskId: string) => void;
  urlOf: (taskId: string) => string;
}

const rowsAhead = 60;

/** The virtualized list of cards. All have the same height, so a row's position can be calculated. */
export function TaskList({
  listing,
  list: { rows, more },
  error,
  openId,
  selected,
  onToggle,
  urlOf,
}: Props): ReactNode {
  const [, go] = useLocation();
  const { group, botId } = listing.filter;
  const scroller = useRef<HTMLElement>(null);
  const isStacked = useMedia(stacked);
  const height = cardHeight(group, isStacked, useViewer().canAct);
  const noteScroll = useAnchor(scroller, rows, height);
  const [focusedId, setFocusedId] = useState<string>();
  const indexOf = (id?: string): number => (id ? rows.findIndex((row) => row.task.id === id) : -1);

  function inView(): Span {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    return [Math.floor(scrollTop / height), Math.floor((scrollTop + clientHeight) / height)];
  }
  function extendIfNear(): void {
    if (more && !error && inView()[1] + rowsAhead > rows.length) void listing.extend();
  }
  useEffect(extendIfNear);

  const checkWaits = useEffectEvent(() => document.hidden || listing.checkWaits(inView()).catch(() => {}));
  useEffect(() => {
    const checking = setInterval(() => checkWaits(), readWaitsEvery);
    return () => clearInterval(checking);
  }, []);

  function reveal(index: number): void {
    const box = scroller.current;
    if (!box || index < 0) return;
    box.scrollTop = Math.min(Math.max(box.scrollTop, (index + 1) * height - box.clientHeight), index * height);
  }
  function focus(id: string): void {
    scroller.current?.querySelector<HTMLElement>(`[data-task="${CSS.escape(id)}"]`)?.focus({ preventScroll: true });
  }
  function step(by: number): void {
    const [top, bottom] = inView();
    const from = indexOf(openId ?? focusedId);
    const index = from >= 0 && (openId || (from >= top - 1 && from <= bottom + 1)) ? from + by : top;
    const id = rows[index]?.task.id;
    if (!id) return;
    if (openId) go(urlOf(id), { replace: true });
    else focus(id);
    reveal(index);
  }
  useHotkeys({ j: () => step(1), k: () => step(-1) });

  const wasOpen = useRef<string>(undefined);
  const followPanel = useEffectEvent((id?: string) => {
    if (id) reveal(indexOf(id));
    else if (wasOpen.current) focus(wasOpen.current);
    wasOpen.current = id;
  });
  useEffect(() => followPanel(openId), [openId]);

  return (
    <section
      ref={scroller}
      className={styles.scroller}
      aria-label="Task list"
      onScroll={() => {
        noteScroll();
        extendIfNear();
      }}
    >
      <Virtualizer
        key={height}
        as="ul"
        item="li"
        data={rows}
        itemSize={height}
        bufferSize={400}
        keepMounted={[...new Set([focusedId, openId].map(indexOf))].filter((index) => index >= 0)}
      >
        {(row) => (
          <TaskCard
            key={row.task.id}
            row={row}
            group={group}
            height={height}
            to={urlOf(row.task.id)}
            open={row.task.id === openId}
            showsBot={!botId}
            selected={selected?.has(row.task.id)}
            onToggle={onToggle}
            onFocus={setFocusedId}
          />
        )}
      </Virtualizer>
      {more &&
        (error ? <Failure error={error} retry={listing.extend} /> : <p className={styles.more}>Loading more…</p>)}
    </section>
  );
}
