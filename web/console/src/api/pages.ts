import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useEffect, useMemo, useRef, useState } from "react";
import { readOnce } from "./client";
import type { Change } from "./feed";
import { useChanges } from "./live";
import { useRetry } from "./retry";

interface Page<Node> {
  nodes: Node[];
  totalCount?: number;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface Pages<Data, Node> {
  /** The complete result of the first page's query. It is undefined until that has loaded. */
  data: Data | undefined;
  nodes: Node[];
  total: number;
  /** Whether this data is still for the previous variables, while the new ones load. */
  stale: boolean;
  error: unknown;
  /** Loads the next page. It is undefined if there is none. */
  more: (() => Promise<void>) | undefined;
  refetch: () => Promise<unknown>;
}

interface Options<Node> {
  /** Selects the changes that trigger a refetch. */
  on?: (change: Change) => boolean;
  /** A change of this value triggers a refetch. */
  version?: string;
  /** Whether to read every page at once. */
  all?: boolean;
  /** Returns true if a node will never change or move. Leading pages that have only such nodes are not refetched. */
  isFinal?: (node: Node) => boolean;
  skip?: boolean;
}

/**
 * Pages through a query that takes `after`, bypassing the cache. A change refetches the loaded pages and replaces
 * them together.
 */
export function usePages<Data, Variables extends OperationVariables, Node>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  pageOf: (data: Data) => Page<Node> | null | undefined,
  { on = () => false, version, all = false, isFinal, skip = false }: Options<NoInfer<Node>> = {},
): Pages<Data, Node> {
  const key = skip ? "" : JSON.stringify(variables);
  const list = useMemo(() => ({ key, answers: [] as Data[], turn: Promise.resolve() }), [key]);
  const current = useRef(list);
  const [state, setState] = useState<{ list?: object; answers: Data[]; error?: unknown }>({ answers: [] });

  function mayChange(answer: Data): boolean {
    const page = pageOf(answer);
    return !(isFinal && page?.pageInfo.hasNextPage && page.nodes.every(isFinal));
  }

  /**
   * Loads the given number of pages. Loads run one at a time, so that an earlier one never overwrites a later one.
   */
  function read(pages: number, anew: boolean): Promise<void> {
    const reading = list.turn.then(async () => {
      const answers = list.answers.slice(0, anew ? list.answers.findIndex(mayChange) : undefined);
      while (!skip && current.current === list && (all || answers.length < Math.max(pages, list.answers.length))) {
        const last = answers.at(-1);
        const place = last && pageOf(last)?.pageInfo;
        if (last && !place?.hasNextPage) break;
        answers.push(await readOnce(query, { ...variables, after: place?.endCursor }));
      }
      list.answers = answers;
      if (current.current === list) setState({ list, answers });
    });
    list.turn = reading.catch((error) => {
      if (current.current === list) setState({ list, answers: list.answers, error });
    });
    return reading;
  }
  const refetch = (): Promise<void> => read(1, true);

  useEffect(() => {
    current.current = list;
    refetch().catch(() => {});
  }, [list, version]);
  useRetry(state.error, refetch);
  useChanges(on, refetch);

  const { answers, error } = state;
  const stale = state.list !== list;
  const pages = answers.map(pageOf);
  const nodes = useMemo(() => pages.flatMap((page) => page?.nodes ?? []), [answers]);
  const hasMore = !stale && pages.at(-1)?.pageInfo.hasNextPage;
  return {
    data: answers[0],
    nodes,
    total: pages[0]?.totalCount ?? 0,
    stale,
    error: stale ? undefined : error,
    more: hasMore ? () => read(answers.length + 1, false).catch(() => {}) : undefined,
    refetch,
  };
}

/** Runs a query that has no pages, bypassing the cache, which cannot tell apart objects that have no id. */
export function useUncached<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  options: Pick<Options<never>, "on">,
): Pick<Pages<Data, never>, "data" | "stale" | "error" | "refetch"> {
  return usePages(query, variables, () => null, options);
}
