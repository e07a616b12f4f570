import type { ReactNode } from "react";
import { useAction, useKey } from "../api/action";
import {
  type SessionFailedPromptFragment,
  SessionRetryPromptDocument,
  SessionSkipPromptDocument,
} from "../api/generated";
import { Button } from "../ui/Button";
import { toast } from "../ui/Toasts";
import { choicesOnChecks } from "./words";

interface Props {
  session: SessionFailedPromptFragment;
  /** The session's latest execution. */
  executionId: string | undefined;
  /** Called after a retry or a skip has succeeded, just before the buttons disappear. */
  onDone?: () => void;
}

/** The two buttons for a prompt that failed, did not pass its checks, was stopped or timed out. */
export function RetryOrSkip({ session, executionId, onDone }: Props): ReactNode {
  const { id, failedPrompt } = session;
  const onChecks = session.holdReason === "CHECKS" ? choicesOnChecks(session) : undefined;
  const retry = useAction(SessionRetryPromptDocument);
  const skip = useAction(SessionSkipPromptDocument);
  const [ownKey, renew] = useKey();
  if (!failedPrompt) return null;
  // Each failure has its own idempotency key: a repeated click has no effect, but a click after the next failure
  // does.
  const variables = { id, key: `${ownKey} ${executionId} ${failedPrompt.id}` };
  function done(words?: string): void {
    renew();
    if (words) toast(words);
    onDone?.();
  }
  return (
    <>
      <Button
        small
        title={onChecks?.retry ?? "Run the prompt again, in the same session"}
        pending={retry.pending}
        onClick={async () => (await retry.run(variables)) && done()}
      >
        Retry
      </Button>
      <Button
        small
        title={onChecks?.skip ?? "Go on without the prompt"}
        pending={skip.pending}
        onClick={async () =>
          (await skip.run(variables)) && done(onChecks ? "The work was kept." : "The prompt was skipped.")
        }
      >
        Skip
      </Button>
    </>
  );
}
