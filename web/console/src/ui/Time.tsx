import { type ReactNode, useMemo, useSyncExternalStore } from "react";
import { duration, moment } from "./format";

const readers = new Set<() => void>();
let now = Date.now();
setInterval(() => {
  now = Date.now();
  for (const reader of readers) reader();
}, 1000);

function subscribe(reader: () => void): () => void {
  readers.add(reader);
  return () => readers.delete(reader);
}

/** Returns the current time, and rerenders whenever it has advanced by a step, given in milliseconds. */
export function useNow(step: number): number {
  return useSyncExternalStore(subscribe, () => now - (now % step));
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {moment(at, useNow(60_000))}
    </time>
  );
}

/** Shows a duration from the server. While it is running, it counts up from when that value was received. */
export function Duration({ seconds, running = false }: { seconds: number; running?: boolean }): ReactNode {
  return running ? <Counting seconds={seconds} /> : duration(seconds);
}

function Counting({ seconds }: { seconds: number }): ReactNode {
  const start = useMemo(() => Date.now() - seconds * 1000, [seconds]);
  return duration(Math.max((useNow(1) - start) / 1000, seconds));
}
