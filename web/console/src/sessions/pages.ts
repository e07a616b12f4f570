import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useEffect, useMemo, useRef, useState } from "react";
import { client } from "../api/client";
import { codeOf } from "../api/errors";
import type { Change } from "../api/feed";
import { useChanges } from "../api/live";

interface Page<Node> {
  nodes: Node[];
  totalCount: number;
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
  more: (() => void) | undefined;
  refetch: () => Promise<unknown>;
}

interface Options {
  /** Says which changes make it read again. */
  on?: (change: Change) => boolean;
  /** It reads again when this changes. */
  version?: string;
  /** Whether to read every page at once. */
  all?: boolean;
  skip?: boolean;
}

const restAfterFailure = 2000;

/** Reads a query that takes `after` a page at a time, past the cache. A change makes it read its pages again, as one. */
export function usePages<Data, Variables extends OperationVariables, Node>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  pageOf: (data: Data) => Page<Node> | null | undefined,
  { on = () => false, version, all = false, skip = false }: Options = {},
): Pages<Data, Node> {
  const key = skip ? "" : JSON.stringify(variables);
  const list = useMemo(() => ({ key, answers: [] as Data[], turn: Promise.resolve() }), [key]);
  const current = useRef(list);
  const [state, setState] = useState<{ list?: object; answers: Data[]; error?: unknown }>({ answers: [] });

  /** Brings the list to a number of pages. Reads take turns, so that none overwrites a later one. */
  function read(pages: number, anew: boolean): Promise<void> {
    const reading = list.turn.then(async () => {
      const answers = anew ? [] : [...list.answers];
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
  useEffect(() => {
    if (codeOf(state.error) !== "UNAVAILABLE") return;
    const retrying = setTimeout(() => refetch().catch(() => {}), restAfterFailure);
    return () => clearTimeout(retrying);
  });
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
    more: hasMore ? () => void read(answers.length + 1, false).catch(() => {}) : undefined,
    refetch,
  };
}

/** Reads a query from the server, and keeps nothing of it. */
export async function readOnce<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const { data } = await client.query({
    query: query as TypedDocumentNode<Data, OperationVariables>,
    variables,
    fetchPolicy: "no-cache",
  });
  return data as Data;
}
