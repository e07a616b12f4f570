import { useEffect, useEffectEvent, useRef } from "react";
import { useNow } from "../ui/Time";

/**
 * Refetches at an interval. It checks the wall clock, so it also fires when a computer wakes or a frozen tab resumes.
 */
export function useEvery(milliseconds: number, read: () => Promise<unknown>): void {
  const now = useNow(milliseconds);
  const last = useRef(now);
  const latest = useEffectEvent(read);
  useEffect(() => {
    if (last.current === now) return;
    last.current = now;
    latest().catch(() => {}); // The query holds its own error.
  }, [now]);
}
