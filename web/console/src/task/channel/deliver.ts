import { useEffect, useRef } from "react";
import { client } from "../../api/client";
import { codeOf } from "../../api/errors";
import { type PanelExecutionFragment, PanelSendMessageDocument, PanelSendPromptDocument } from "../../api/generated";
import { type Draft, useDraft } from "../../ui/draft";
import { sendWithFiles } from "./send";

/** A message with files that may have reached the server. */
interface Tried {
  message: { executionId: string; body: string; idempotencyKey: string };
  /** The files' names and sizes. */
  files: string;
}

interface Delivery {
  /** Sends the draft, and returns the id of the execution that got it. */
  deliver: (files: File[]) => Promise<string>;
  /** Call this when the draft is no longer the one that was attempted, because it was delivered or edited. */
  forget: () => void;
}

/**
 * Sends a draft at most once. Idempotency keys are scoped to a mutation, and a reload drops the attached files. So an
 * attempt with files is remembered, and is repeated with the same mutation and key whether or not the files are
 * attached again.
 */
export function useDelivery(execution: PanelExecutionFragment, draft: Draft<string>): Delivery {
  const sessionId = execution.session.id;
  const memory = useDraft<Tried | null>(`message ${sessionId}'s attempt`, null);
  const latest = useRef(memory); // It is set and cleared within one send.
  useEffect(() => {
    latest.current = memory;
  });

  async function deliver(files: File[]): Promise<string> {
    const tried = memory.value?.message.body === draft.value ? memory.value : null;
    if (files.length > 0) {
      const names = JSON.stringify(files.map(({ name, size }) => [name, size]).sort());
      const idempotencyKey = tried?.files === names ? tried.message.idempotencyKey : draft.key;
      const message = { executionId: execution.id, body: draft.value, idempotencyKey };
      memory.set({ message, files: names });
      await sendWithFiles(message, files);
      return execution.id;
    }
    if (tried) {
      try {
        await client.mutate({ mutation: PanelSendMessageDocument, variables: { input: tried.message } });
        return tried.message.executionId;
      } catch (error) {
        if (codeOf(error) !== "CONFLICT") throw error; // It never arrived, and that execution has ended for good.
      }
    }
    // A prompt joins a running execution as a message. Using one mutation for both cases means that a repeat cannot
    // duplicate it, even if the execution has ended or started since the first attempt.
    const variables = { sessionId, content: draft.value, key: draft.key };
    const { data } = await client.mutate({ mutation: PanelSendPromptDocument, variables });
    return data?.sendPrompt.execution.id ?? execution.id;
  }

  return { deliver, forget: () => latest.current.edited && latest.current.clear() };
}
