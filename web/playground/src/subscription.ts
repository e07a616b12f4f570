import { createClient } from "graphql-ws";
import { checkAccount } from "./account";
import { endpoint, messageOf, type Operation } from "./api";
import { memoryStore } from "./store";

const keptResults = 200;

/** Receives a subscription's results. A failure is always the last one. */
export interface Observer {
  next(result: unknown): void;
  complete(): void;
}

interface Feed {
  state: "Connecting" | "Listening" | "Stopped";
  /** How many results have arrived. */
  count: number;
  /** The latest of them, newest first. */
  results: { number: number; json: string }[];
}

/** The latest subscription. GraphiQL runs one at a time, and shows only its last result. */
export const feed = memoryStore<Feed | null>(null);

/**
 * Runs a subscription on its own socket, because the token is sent once per socket and each tab may have a different
 * token. It does not reconnect: reusing `after` would repeat events, and omitting it would skip some. The returned
 * function stops it.
 */
export function subscribe(operation: Operation, authorization: string | null, observer: Observer): () => void {
  let current: Feed = { state: "Connecting", count: 0, results: [] };
  const update = (change: Partial<Feed>) => {
    if (current.state === "Stopped") return;
    current = { ...current, ...change };
    feed.set(current);
  };
  update({});

  const client = createClient({
    url: `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${endpoint}`,
    connectionParams: authorization === null ? {} : { Authorization: authorization },
    retryAttempts: 0,
    on: { connected: () => update({ state: "Listening" }) },
  });
  const unsubscribe = client.subscribe(operation, {
    next(result) {
      const number = current.count + 1;
      const json = JSON.stringify(result.errors ? result : Object.values(result.data ?? {})[0]);
      update({ count: number, results: [{ number, json }, ...current.results].slice(0, keptResults) });
      observer.next(result);
    },
    error(error) {
      if (current.state === "Stopped") return;
      observer.next({ errors: Array.isArray(error) ? error : [{ message: describe(error) }] });
      stop();
      void checkAccount();
    },
    complete: stop,
  });

  function stop() {
    if (current.state === "Stopped") return;
    update({ state: "Stopped" });
    unsubscribe();
    observer.complete();
  }
  return stop;
}

function describe(error: unknown): string {
  if (error instanceof CloseEvent) {
    const reason = error.reason ? `: ${error.reason}` : "";
    const fix = [4401, 4403].includes(error.code)
      ? "Sign in, or check the tab's Authorization header."
      : "Run it again, with the last cursor as `after` to miss nothing.";
    return `The connection closed (${error.code}${reason}). ${fix}`;
  }
  if (error instanceof Event) {
    return "The WebSocket failed. Check that the server is running, and that any proxy passes WebSockets on.";
  }
  return messageOf(error);
}
