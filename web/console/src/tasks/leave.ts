import { useLocation } from "wouter";
import { useAddress } from "../ui/address";
import { listQuery } from "./query";

/** The part of the Navigation API that is used. In a browser without it, a panel always closes to its list. */
interface Trail {
  currentEntry: { index: number } | null;
  entries: () => { key: string; url: string | null }[];
  traverseTo: (key: string) => { committed?: Promise<unknown> };
}

/** Pages not to go back to: lists, submitted forms and the sign-in page. */
const notReturnedTo = /^\/($|tasks|sign-in)/;
const goesWithItsTask = /^\/(sessions|documents)\//;

/** Returns the function that closes a task's panel: back to the page that led to it, or else to its list. */
export function useLeave(path: string, taskId?: string): (deleted: boolean) => Promise<void> {
  const [, go] = useLocation();
  const { params } = useAddress();
  return async (deleted) => {
    const trail = (window as { navigation?: Trail }).navigation;
    const here = trail?.currentEntry?.index ?? 0;
    const entries = trail?.entries() ?? [];
    const pathAt = (index: number): string => new URL(entries[index]?.url ?? "/", location.href).pathname;
    let first = here;
    while (pathAt(first - 1).includes(`/tasks/${taskId}`)) first--;
    const backTo = (index: number): Promise<boolean> | undefined =>
      trail?.traverseTo(entries[index]?.key ?? "").committed?.then(
        () => true,
        () => false,
      );

    const from = pathAt(first - 1);
    const returns = !notReturnedTo.test(from) && !from.startsWith(path) && !(deleted && goesWithItsTask.test(from));
    if (returns && (await backTo(first - 1))) return;
    if (deleted && first < here) await backTo(first); // Each of its tabs that was visited has an entry.
    go(path + listQuery(params), { replace: deleted });
  };
}
