import { MessageSquareText, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { messageOf } from "../api/errors";
import { ReviewSendDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { keepFocus } from "../ui/focus";
import { count, number } from "../ui/format";
import { Section } from "../ui/Page";
import { CommentBox } from "./CommentBox";
import { CommentCard } from "./CommentCard";
import styles from "./Review.module.css";
import { type Comment, isOn, type Refs, useReview } from "./review";

interface Props {
  /** Those of the diff on screen. */
  refs: Refs;
  /** What to offer while the viewer has nothing to send. */
  children: ReactNode;
}

/** The bar under a diff, which lists a session's comments and sends the viewer's to the agent. */
export function ReviewBar({ refs, children }: Props): ReactNode {
  const { sessionId, comments, unfinished, error } = useReview();
  const { actor, canAct } = useViewer();
  const send = useAction(ReviewSendDocument);
  const [listing, setListing] = useState(false);
  const [sentAny, setSentAny] = useState(false);
  const own = canAct ? comments.filter(({ author }) => author.id === actor.id) : [];
  const typed = Object.entries(unfinished.all).flatMap(([name, { value }]) => (value.body.trim() ? name : []));
  const here = comments.filter((comment) => isOn(comment, refs));
  const elsewhere = comments.filter((comment) => !isOn(comment, refs));
  const notes = [
    elsewhere.length > 0 && `${number(elsewhere.length)} on another diff`,
    typed.length > 0 && `${number(typed.length)} unfinished`,
  ].filter(Boolean);
  const hasSent = sentAny && own.length + typed.length === 0;
  const hint = hasSent ? "Your comments went to the agent as one prompt." : "Press a line's number to comment on it.";
  const isEmpty = comments.length + typed.length === 0;
  async function sendOwn(): Promise<void> {
    // The idempotency key stands for these comments, so they are sent once, also from two tabs.
    const key = `${own.at(-1)?.id} ${own.length}`;
    if (await send.run({ id: sessionId, key })) setSentAny(true);
  }
  if (isEmpty && !canAct && !error) return null;
  return (
    <section ref={keepFocus} className={styles.bar} aria-label="Review">
      {!isEmpty && (
        <Button variant="quiet" small icon={MessageSquareText} onClick={() => setListing(true)}>
          {comments.length > 0 ? count(comments.length, "comment") : "Comments"}
        </Button>
      )}
      <p className="muted" role="status">
        {error ? messageOf(error) : isEmpty || hasSent ? hint : notes.join(", ")}
      </p>
      {own.length > 0 ? (
        <Button
          small
          variant={typed.length > 0 ? "plain" : "primary"}
          icon={Send}
          pending={send.pending}
          onClick={sendOwn}
        >
          Send {own.length === comments.length ? "to the agent" : `your ${number(own.length)}`}
        </Button>
      ) : (
        children
      )}
      {listing && (
        <Dialog title="Comments" wide onClose={() => setListing(false)}>
          {isEmpty && <p className="muted">No comment waits to be sent.</p>}
          <Comments title="On this diff" comments={here} />
          <Comments
            title="On other diffs"
            hint="Also on those that have since been replaced. Each is sent with the code that it was about."
            comments={elsewhere}
          />
          {Object.keys(unfinished.all).length > 0 && (
            <Section title="Unfinished">
              {Object.keys(unfinished.all).map((name) => (
                <CommentBox key={name} name={name} advice="It is not sent until you add it, in its diff." />
              ))}
            </Section>
          )}
        </Dialog>
      )}
    </section>
  );
}

function Comments({ title, hint, comments }: { title: string; hint?: string; comments: Comment[] }): ReactNode {
  if (comments.length === 0) return null;
  return (
    <Section title={title} hint={hint}>
      {comments.map((comment) => (
        <CommentCard key={comment.id} comment={comment} quotes />
      ))}
    </Section>
  );
}
