import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useQuery } from "@apollo/client/react";
import { useEffect, useEffectEvent } from "react";
import { type Change, listen, pause } from "./feed";
import { mayPass, restAfterFailure, useRetry } from "./retry";

const restBetweenReads = 150;

/**
 * Calls refresh after each relevant change. Calls never overlap: changes that arrive during one call are passed to
 * the next, which gets null if anything may have changed. A call that cannot reach the server is retried.
 */
export function useChanges(
  matters: (change: Change) => boolean,
  refresh: (changes: Change[] | null) => Promise<unknown>,
): void {
  const latestMatters = useEffectEvent(matters);
  const latestRefresh = useEffectEvent(refresh);
  useEffect(() => {
    let waiting: (Change | null)[] = [];
    let running = false;
    let mounted = true;
    const stop = listen(async (change) => {
      if (change && !latestMatters(change)) return;
      waiting.push(change);
      if (running) return;
      running = true;
      await pause(0); // One transaction's events come together.
      while (mounted && waiting.length > 0) {
        const taken = waiting;
        waiting = [];
        try {
          await latestRefresh(taken.every((each) => each !== null) ? taken : null);
          await pause(restBetweenReads);
        } catch (error) {
          if (mayPass(error)) waiting = taken.concat(waiting);
          await pause(restAfterFailure);
        }
      }
      running = false;
    });
    return () => {
      mounted = false;
      stop();
    };
  }, []);
}

export interface Live<Data> {
  /** The latest data, which is kept when a refetch fails. It is undefined until the first result. */
  data: Data | undefined;
  /** The data for the previous variables, to show while the new ones load. */
  previous: Data | undefined;
  error: Error | undefined;
  refetch: () => Promise<unknown>;
}

interface LiveOptions {
  /** Selects the changes that trigger a refetch. */
  on?: (change: Change) => boolean;
  /**
   * The polling interval in milliseconds, for data that has no events: bots, runners, members, rules and webhooks.
   */
  every?: number;
  skip?: boolean;
}

/** Runs a query and keeps it up to date. It returns cached data at once, and then the server's. */
export function useLive<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { on = () => false, every, skip = false }: LiveOptions = {},
): Live<Data> {
  const result = useQuery(query as TypedDocumentNode<Data, OperationVariables>, {
    variables,
    skip,
    fetchPolicy: "cache-and-network",
    nextFetchPolicy: (_, { reason, initialFetchPolicy }) =>
      reason === "variables-changed" ? initialFetchPolicy : "cache-first",
    pollInterval: every,
    skipPollAttempt: () => document.hidden,
    notifyOnNetworkStatusChange: false,
  });
  const { error, observable } = result;
  const refetch = (): Promise<unknown> => (skip ? Promise.resolve() : observable.refetch());
  useChanges(on, refetch);
  useRetry(error, refetch);

  const cached = error && !result.data ? result.client.readQuery({ query, variables }) : undefined;
  return {
    data: (result.data ?? cached ?? undefined) as Data | undefined,
    previous: result.previousData as Data | undefined,
    error,
    refetch,
  };
}
