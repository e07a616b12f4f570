import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { ReviewDeleteDocument } from "../api/generated";
import { visible } from "../diff/parse";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Time } from "../ui/Time";
import styles from "./Review.module.css";
import { type Anchor, type Comment, nameOfLine, useReview } from "./review";

/** A comment that has not been sent. Away from its line, it quotes its code. */
export function CommentCard({ comment, quotes }: { comment: Comment; quotes: boolean }): ReactNode {
  const { actor, canAct, isAdmin } = useViewer();
  const { refetch } = useReview();
  const deletion = useAction(ReviewDeleteDocument);
  async function remove(): Promise<void> {
    if (await deletion.run({ id: comment.id })) await refetch().catch(() => {});
  }
  return (
    <article className={styles.card} aria-label={`Comment on ${nameOfLine(comment)} of ${visible(comment.path)}`}>
      {quotes && <Quote at={comment} code={comment.code} />}
      <div className={styles.byline}>
        <b className="truncate">{comment.author.name}</b>
        <span className="muted truncate">
          {!quotes && `on ${nameOfLine(comment)} · `}
          <Time at={comment.createdAt} />
        </span>
        <Badge tone="amber">Not sent</Badge>
        {canAct && (isAdmin || comment.author.id === actor.id) && (
          <Button
            variant="quiet"
            small
            icon={Trash2}
            label="Delete the comment"
            pending={deletion.pending}
            onClick={remove}
          />
        )}
      </div>
      <p className={styles.body}>{comment.body}</p>
    </article>
  );
}

/** Names a line, and shows the code that ends at it. */
export function Quote({ at, code }: { at: Pick<Anchor, "path" | "side" | "line">; code: string }): ReactNode {
  return (
    <figure className={styles.quote}>
      <figcaption>
        <code>{visible(at.path)}</code>, {nameOfLine(at)}
      </figcaption>
      <pre>{visible(code)}</pre>
    </figure>
  );
}
