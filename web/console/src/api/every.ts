import { useEffect, useEffectEvent, useRef } from "react";
import { useNow } from "../ui/Time";

/** Reads again at a period. It goes by the clock, so it also does when a computer wakes or a frozen tab comes back. */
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
