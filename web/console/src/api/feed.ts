// The console's only subscription. It resumes by cursor, so every event is delivered once, however often the socket
// drops.
import { print } from "graphql";
import { createClient } from "graphql-ws";
import { useSyncExternalStore } from "react";
import { endpoint, readOnce } from "./client";
import { codeOf } from "./errors";
import { ChangesDocument, type ChangesSubscription, EventCursorDocument } from "./generated";

/** An event, with the ids that apply to it. */
export interface Change {
  type: ChangesSubscription["events"]["__typename"];
  taskId?: string;
  executionId?: string | null;
  sessionId?: string;
  documentId?: string;
}

export const changesQuestions = (change: Change): boolean => change.type.startsWith("Intervention");

/** Called with each change, or with null when anything may have changed. */
type Listener = (change: Change | null) => void;

export type Connection = "live" | "lost" | "signed out";

const listeners = new Set<Listener>();
const watchers = new Set<() => void>();
let connection: Connection = "live";

/** Adds a listener, and returns the function that removes it. */
export function listen(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useConnection(): Connection {
  return useSyncExternalStore(watch, () => connection);
}

function watch(watcher: () => void): () => void {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

function setConnection(next: Connection): void {
  connection = next;
  for (const watcher of watchers) watcher();
}

function tell(change: Change | null): void {
  for (const listener of listeners) listener(change);
}

/** Makes every page refetch its data. */
export function readAllAgain(): void {
  tell(null);
}

/** Follows the workspace's events from a cursor, until the returned function is called. */
export function follow(from: string): () => void {
  const following = new AbortController();
  const place = { cursor: from };
  void (async () => {
    for (let failures = 0; !following.signal.aborted; failures++) {
      const ending = await subscribe(place, following.signal, () => {
        failures = 0;
      });
      if (following.signal.aborted) return;
      if (connection === "live") setConnection("lost");
      await pause(Math.min(250 * 2 ** failures, 5000));
      try {
        const data = await readOnce(EventCursorDocument, {});
        setConnection("lost");
        if (ending === "expired") {
          place.cursor = data.eventCursor;
          readAllAgain();
        }
      } catch (error) {
        if (codeOf(error) === "UNAUTHENTICATED") setConnection("signed out"); // Another tab may yet sign in again.
      }
    }
  })();
  return () => following.abort();
}

const pingEvery = 10_000;

/** Runs the subscription on one socket, and returns how it ended. */
async function subscribe(
  place: { cursor: string },
  signal: AbortSignal,
  onHealthy: () => void,
): Promise<"dropped" | "expired"> {
  const { promise, resolve } = Promise.withResolvers<"dropped" | "expired">();
  const drop = (): void => resolve("dropped");
  let unanswered: number | undefined;
  const socket = createClient({
    url: new URL(endpoint, location.origin.replace(/^http/, "ws")).href,
    retryAttempts: 0, // Its own retry would start again from the first cursor.
    keepAlive: pingEvery,
    connectionAckWaitTimeout: pingEvery,
    on: {
      connected: () => connection === "lost" && setConnection("live"),
      // When a phone switches networks, the socket dies without a close event.
      ping: (received) => {
        if (!received) unanswered = setTimeout(drop, pingEvery);
      },
      pong: () => {
        clearTimeout(unanswered);
        onHealthy();
      },
    },
  });
  socket.subscribe<ChangesSubscription>(
    { query: print(ChangesDocument), variables: { after: place.cursor } },
    {
      next: ({ data }) => {
        if (!data) return;
        const { __typename: type, cursor, ...ids } = data.events;
        place.cursor = cursor;
        tell({ type, ...ids });
      },
      error: (errors) =>
        resolve(Array.isArray(errors) && errors[0]?.extensions?.code === "CURSOR_EXPIRED" ? "expired" : "dropped"),
      complete: drop,
    },
  );
  signal.addEventListener("abort", drop);
  addEventListener("offline", drop);
  const ending = await promise;
  signal.removeEventListener("abort", drop);
  removeEventListener("offline", drop);
  clearTimeout(unanswered);
  Promise.resolve(socket.dispose()).catch(() => {}); // It may never have opened.
  return ending;
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
