import { useEffect, useEffectEvent } from "react";
import { codeOf } from "./errors";
import { useConnection } from "./feed";

export const restAfterFailure = 2000;

/** Returns true if an error may be temporary. That includes being signed out, since another tab may sign in again. */
export const mayPass = (error: unknown): boolean =>
  ["UNAVAILABLE", "RATE_LIMITED", "UNAUTHENTICATED"].includes(codeOf(error) ?? "");

/** Retries a read for as long as it has a temporary error, except while nobody is signed in. */
export function useRetry(error: unknown, read: () => Promise<unknown>): void {
  const latest = useEffectEvent(read);
  const due = useConnection() !== "signed out" && mayPass(error);
  useEffect(() => {
    if (!due) return;
    let timer: number | undefined = setTimeout(retry, restAfterFailure);
    async function retry(): Promise<void> {
      await latest().catch(() => {}); // Its caller holds the error.
      if (timer !== undefined) timer = setTimeout(retry, restAfterFailure);
    }
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }, [due]);
}

/** Reads on mount, and retries after a temporary error. The read must not throw. */
export function useFirstRead(error: unknown, read: () => Promise<unknown>): void {
  const latest = useEffectEvent(read);
  useEffect(() => void latest(), []);
  useRetry(error, read);
}
