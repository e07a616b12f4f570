import { type RefObject, useLayoutEffect, useRef } from "react";
import type { Row } from "./read";

/**
 * Keeps the visible rows in place when rows are added or removed above them. At the very top, new rows push the
 * others down. Call the returned function on every scroll.
 */
export function useAnchor(scroller: RefObject<HTMLElement | null>, rows: Row[], height: number): () => void {
  // The offset is remembered because the browser has already clamped it by the time that the list has shrunk.
  const before = useRef({ rows, height, offset: 0 });
  useLayoutEffect(() => {
    const old = before.current;
    before.current = { ...old, rows, height };
    if (!scroller.current || old.offset <= 0) return;
    const place = old.offset / old.height;
    // By cursor, so that the view does not follow a task that moves to the top.
    const indexes = new Map(rows.map((row, index) => [row.cursor, index]));
    const anchor = old.rows.findIndex((row, index) => index >= Math.floor(place) && indexes.has(row.cursor));
    const moved = (indexes.get(old.rows[anchor]?.cursor ?? "") ?? anchor) - anchor;
    if (moved === 0 && height === old.height) return;
    scroller.current.scrollTop = Math.round((place + moved) * height);
    before.current.offset = scroller.current.scrollTop;
  }, [scroller, rows, height]);
  return () => {
    before.current.offset = scroller.current?.scrollTop ?? 0;
  };
}
