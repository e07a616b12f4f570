import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useRef, useState } from "react";
import { toast } from "../ui/Toasts";
import { client } from "./client";
import { messageOf } from "./errors";

export interface Action<Data, Variables> {
  /**
   * Sends the mutation. It never throws: on failure it returns undefined. A second call while one is running is
   * ignored.
   */
  run: (variables: Variables) => Promise<Data | undefined>;
  pending: boolean;
  error: unknown;
}

/** Returns a mutation for a button or a form. A failure is shown as a toast, unless the form shows it inline. */
export function useAction<Data, Variables extends OperationVariables>(
  mutation: TypedDocumentNode<Data, Variables>,
  { inline = false } = {},
): Action<Data, Variables> {
  const [state, setState] = useState<{ pending: boolean; error: unknown }>({ pending: false, error: undefined });
  const running = useRef(false);
  async function run(variables: Variables): Promise<Data | undefined> {
    if (running.current) return undefined;
    running.current = true;
    setState({ pending: true, error: undefined });
    try {
      const { data } = await client.mutate({
        mutation: mutation as TypedDocumentNode<Data, OperationVariables>,
        variables,
      });
      setState({ pending: false, error: undefined });
      return data as Data;
    } catch (error) {
      setState({ pending: false, error });
      if (!inline) toast(messageOf(error), "error");
      return undefined;
    } finally {
      running.current = false;
    }
  }
  return { run, ...state };
}

/** Returns a new idempotency key. crypto.randomUUID is missing on pages that are served over plain HTTP. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}

/**
 * Returns an idempotency key that is kept after a failure, so that a second click repeats the first. Renew it after a
 * success.
 */
export function useKey(): [key: string, renew: () => void] {
  const [key, setKey] = useState(newKey);
  return [key, () => setKey(newKey())];
}
