import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { readOnce } from "../../api/client";
import {
  type MessageKind,
  type PanelMessageFragment,
  PanelMessagesDocument,
  type PanelMessagesQueryVariables,
} from "../../api/generated";
import { useChanges } from "../../api/live";
import { useFirstRead } from "../../api/retry";

interface Loaded {
  messages: PanelMessageFragment[];
  /** The cursors of the first and the last. Null while there are none. */
  start: string | null;
  end: string | null;
  hasOlder: boolean;
  /** Whether the latest change was at the start. */
  prepended: boolean;
}

interface Messages {
  loaded: Loaded | undefined;
  error: unknown;
  /** Loads the new messages. It never throws. */
  refetch: () => Promise<void>;
  readOlder: () => Promise<void>;
}

const pageSize = 200;

/**
 * Holds the latest messages of a channel, and loads more by cursor in both directions. Each message is fetched once
 * and kept out of the cache, where thousands would slow every write. The arguments must not change.
 */
export function useMessages(id: string, kinds: MessageKind[] | undefined): Messages {
  const [loaded, setLoaded] = useState<Loaded>();
  const [error, setError] = useState<unknown>();
  const latest = useRef(loaded);
  const queue = useRef(Promise.resolve());
  const readingOlder = useRef(false);
  const owesOlder = useRef(false); // After a failure, a reader at the very top has no way to scroll and ask again.

  async function read(range: Omit<PanelMessagesQueryVariables, "id" | "kinds">) {
    const variables = { id, kinds, ...range };
    const data = await readOnce(PanelMessagesDocument, variables);
    return data.execution?.messages;
  }

  function show(next: Loaded): void {
    latest.current = next;
    flushSync(() => setLoaded(next)); // The list keeps its place only if one render changes one end.
  }

  /** Runs reads one at a time, so that each starts from the cursors that the last one left. */
  function inTurn(work: () => Promise<void>): Promise<void> {
    queue.current = queue.current.then(work).then(() => setError(undefined), setError);
    return queue.current;
  }

  async function readNewer(): Promise<void> {
    for (let more = true; more; ) {
      const had = latest.current;
      const page = await read(had?.end ? { first: pageSize, after: had.end } : { last: pageSize });
      if (!page || (had && page.nodes.length === 0)) return;
      const { startCursor: start, endCursor: end, hasPreviousPage: hasOlder, hasNextPage } = page.pageInfo;
      const before = had?.end ? had : { messages: [], start, hasOlder };
      show({ ...before, messages: [...before.messages, ...page.nodes], end, prepended: false });
      more = hasNextPage;
    }
  }

  async function readOlder(): Promise<void> {
    if (readingOlder.current || !latest.current?.hasOlder) return;
    readingOlder.current = true;
    owesOlder.current = true;
    await inTurn(async () => {
      const had = latest.current;
      const page = await read({ last: pageSize, before: had?.start });
      owesOlder.current = false;
      if (!had || !page) return;
      const { startCursor: start, hasPreviousPage: hasOlder } = page.pageInfo;
      show({ ...had, messages: [...page.nodes, ...had.messages], start, hasOlder, prepended: true });
    });
    readingOlder.current = false;
  }

  const refetch = (): Promise<void> => inTurn(readNewer);
  useChanges((change) => change.type === "MessageAdded" && change.executionId === id, refetch);
  useFirstRead(error, () => refetch().then(() => (owesOlder.current ? readOlder() : undefined)));
  return { loaded, error, refetch, readOlder };
}
