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
  /** The first answer, whole. It is undefined until there is one. */
  data: Data | undefined;
  nodes: Node[];
  total: number;
  /** Whether all of this is for the variables before, while the new ones load. */
  stale: boolean;
  error: unknown;
  /** Reads one more page. It is undefined if there is none. */
  more: (() => Promise<void>) | undefined;
  refetch: () => Promise<unknown>;
}

interface Options<Node> {
  /** Says which changes make it read again. */
  on?: (change: Change) => boolean;
  /** It reads again when this changes. */
  version?: string;
  /** Whether to read every page at once. */
  all?: boolean;
  /** Says that a node will never change or move. Full pages of those at the start are not read again. */
  isFinal?: (node: Node) => boolean;
  skip?: boolean;
}

/** Reads a query that takes `after` a page at a time, past the cache. A change makes it read its pages again, as one. */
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

  /** Brings the list to a number of pages. Reads take turns, so that none overwrites a later one. */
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
