import { useEffect, useEffectEvent } from "react";
import { codeOf } from "./errors";
import { useConnection } from "./feed";

export const restAfterFailure = 2000;

/** Says whether an error may pass by itself. Another tab may sign in again. */
export const mayPass = (error: unknown): boolean =>
  ["UNAVAILABLE", "RATE_LIMITED", "UNAUTHENTICATED"].includes(codeOf(error) ?? "");

/** Reads again and again while there is an error that may pass, except while nobody is signed in. */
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

/** Reads on mounting, and again after an error that may pass. The read must not throw. */
export function useFirstRead(error: unknown, read: () => Promise<unknown>): void {
  const latest = useEffectEvent(read);
  useEffect(() => void latest(), []);
  useRetry(error, read);
}
