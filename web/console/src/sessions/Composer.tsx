import type { FormEvent, ReactNode } from "react";
import { useAction } from "../api/action";
import { SessionAddPretaskDocument, type SessionFactsFragment, SessionSendPromptDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { MarkdownEditor } from "../ui/MarkdownEditor";
import { toast } from "../ui/Toasts";
import styles from "./Queue.module.css";

/** The box for a new prompt, which joins the queue or goes ahead of it. */
export function Composer({ session: { id, bot, isInTerminal } }: { session: SessionFactsFragment }): ReactNode {
  const draft = useDraft(`session ${id}`, "");
  const add = useAction(SessionAddPretaskDocument);
  const send = useAction(SessionSendPromptDocument);
  const { value: content, key } = draft;
  const blank = content.trim() === "";

  async function queue(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (blank || send.pending) return;
    if (await add.run({ input: { sessionId: id, content, idempotencyKey: key } })) draft.clear();
  }
  async function sendNow(): Promise<void> {
    const sent = await send.run({ id, content, key });
    if (!sent) return;
    draft.clear();
    if (sent.sendPrompt.message) toast("Sent to the agent that is at work.");
  }
  return (
    <form className={styles.composer} onSubmit={queue}>
      <MarkdownEditor
        aria-label="New prompt"
        placeholder="What should the agent do next?"
        rows={2}
        value={content}
        onChange={draft.set}
        actions={
          <>
            {bot && !isInTerminal && (
              <Button
                small
                title="Go ahead of the queue"
                disabled={blank || add.pending}
                pending={send.pending}
                onClick={sendNow}
              >
                Send now
              </Button>
            )}
            <Button small type="submit" variant="primary" disabled={blank || send.pending} pending={add.pending}>
              Add to queue
            </Button>
          </>
        }
      />
    </form>
  );
}
