import { type FormEvent, type ReactNode, useEffect } from "react";
import { useAction } from "../api/action";
import { SessionAddPretaskDocument, type SessionFactsFragment, SessionSendPromptDocument } from "../api/generated";
import { mayPass } from "../api/retry";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { MarkdownEditor } from "../ui/MarkdownEditor";
import { toast } from "../ui/Toasts";
import styles from "./Queue.module.css";

type Way = "queue" | "now";

/** The box for a new prompt, which joins the queue or goes ahead of it. */
export function Composer({ session: { id, bot, isInTerminal } }: { session: SessionFactsFragment }): ReactNode {
  const draft = useDraft(`session ${id}`, "");
  // An idempotency key covers one mutation and one text. So until a request's outcome is known, only that request can
  // be sent.
  const attempt = useDraft<{ way: Way; key: string } | null>(`session ${id}'s attempt`, null);
  const add = useAction(SessionAddPretaskDocument);
  const send = useAction(SessionSendPromptDocument);
  const { value: content, key } = draft;
  const blank = content.trim() === "";
  const pending = add.pending || send.pending;

  const { error } = attempt.value?.way === "now" ? send : add;
  const refused = error !== undefined && !mayPass(error);
  const tried = attempt.value?.key === key && !refused ? attempt.value.way : undefined;
  const unsure = tried !== undefined && !pending;
  useEffect(() => {
    if (attempt.edited && !tried) attempt.clear();
  });

  async function deliver(way: Way): Promise<void> {
    if (blank || pending) return;
    attempt.set({ way, key });
    if (way === "queue") {
      if (await add.run({ input: { sessionId: id, content, idempotencyKey: key } })) draft.clear();
      return;
    }
    const sent = await send.run({ id, content, key });
    if (!sent) return;
    draft.clear();
    if (sent.sendPrompt.message) toast("Sent to the agent that is at work.");
  }
  function submit(event: FormEvent): void {
    event.preventDefault();
    void deliver("queue");
  }
  return (
    <form className={styles.composer} onSubmit={submit}>
      {unsure && (
        <p className="muted" role="status">
          This prompt may have arrived. Choose {tried === "now" ? "Send now" : "Add to queue"} again to make sure. It
          will not be doubled.
        </p>
      )}
      <MarkdownEditor
        aria-label="New prompt"
        placeholder="What should the agent do next?"
        rows={1}
        readOnly={unsure}
        value={content}
        onChange={draft.set}
        actions={
          <>
            {((bot && !isInTerminal) || tried === "now") && (
              <Button
                small
                title="Go ahead of the queue"
                disabled={blank || add.pending || tried === "queue"}
                pending={send.pending}
                onClick={() => deliver("now")}
              >
                Send now
              </Button>
            )}
            <Button
              small
              type="submit"
              variant="primary"
              disabled={blank || send.pending || tried === "now"}
              pending={add.pending}
            >
              Add to queue
            </Button>
          </>
        }
      />
    </form>
  );
}
