import type { FormEvent, KeyboardEvent, ReactNode, Ref } from "react";
import { useAction } from "../api/action";
import { ReviewAddDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { FormError } from "../ui/Field";
import { reveal } from "../ui/focus";
import { Quote } from "./CommentCard";
import styles from "./Review.module.css";
import { nameOfLine, type Refs, useReview } from "./review";

interface Props {
  /** Which of the unfinished comments it is. */
  name: string;
  /** Where its line is in the diff on screen. Undefined if that does not show the line. */
  at?: Refs & { line: number };
  /** Says what to do while it has no line. */
  advice: string;
  ref?: Ref<HTMLTextAreaElement>;
  onClose?: () => void;
}

/** The box in which a comment is typed. */
export function CommentBox({ name, at, advice, ref, onClose }: Props): ReactNode {
  const { sessionId, unfinished, refetch } = useReview();
  const add = useAction(ReviewAddDocument, { inline: true });
  const draft = unfinished.all[name];
  if (!draft) return null;
  const { anchor, body } = draft.value;
  const blank = body.trim() === "";
  const close = (): void => {
    unfinished.clear(name, draft.key);
    onClose?.();
  };
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (blank || !at) return;
    const input = { ...at, sessionId, path: anchor.path, side: anchor.side, body, idempotencyKey: draft.key };
    const form = event.currentTarget;
    if (!(await add.run({ input }))) return reveal(form);
    close();
    refetch().catch(() => {}); // Its event may not come while the socket is down.
  };
  function closeIfBlank(event: KeyboardEvent): void {
    if (event.key === "Escape" && blank) close();
  }
  const label = `Your comment on ${nameOfLine({ ...anchor, ...at })}`;
  return (
    <form className={styles.card} onSubmit={submit}>
      {!at && <Quote at={anchor} code={anchor.text} />}
      <textarea
        ref={ref}
        aria-label={label}
        placeholder="What should the agent change here?"
        rows={2}
        readOnly={add.pending}
        value={body}
        onChange={({ target }) => {
          unfinished.set(name, { anchor, body: target.value });
          reveal(target.form);
        }}
        onKeyDown={closeIfBlank}
      />
      {at && <FormError error={add.error} />}
      <div className={styles.buttons}>
        {!at && (
          <p className="muted" role="status">
            {advice}
          </p>
        )}
        <Button small disabled={add.pending} onClick={close}>
          {blank ? "Cancel" : "Discard"}
        </Button>
        {at && (
          <Button small type="submit" variant="primary" disabled={blank} pending={add.pending}>
            Add comment
          </Button>
        )}
      </div>
    </form>
  );
}
