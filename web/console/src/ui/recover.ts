// A browser never asks again for a script that it failed to load, so only a reload brings the page back.
import { pause } from "../api/feed";

const mark = "errand reloaded";
const restBetweenProbes = 1000;

/** The path at which this page reloaded itself, if that is how it was loaded. */
const reloadedAt = sessionStorage.getItem(mark);
sessionStorage.removeItem(mark);

/** Recognizes the errors that Chrome, Firefox, Safari and Vite give when a part of the console fails to load. */
export function isMissingChunk(error: unknown): boolean {
  return error instanceof Error && /dynamically imported module|module script|preload CSS/i.test(error.message);
}

async function serverAnswers(): Promise<boolean> {
  const response = await fetch("/", { cache: "no-store", signal: AbortSignal.timeout(10_000) }).catch(() => {});
  return response?.ok ?? false;
}

/** Reloads, unless that would leave the person on the browser's own error page. */
export async function reloadIfReachable(): Promise<void> {
  if (await serverAnswers()) location.reload();
}

/** Reloads once the server responds. If a reload has just failed to help, it gives up and reports that. */
export async function reloadWhenBack(signal: AbortSignal, onGiveUp: () => void): Promise<void> {
  let sawOutage = false;
  while (!signal.aborted && !(await serverAnswers())) {
    sawOutage = true;
    await pause(restBetweenProbes);
  }
  if (signal.aborted) return;
  if (!sawOutage && reloadedAt === location.pathname) return onGiveUp();
  sessionStorage.setItem(mark, location.pathname);
  location.reload();
}
