import type { FormEvent, ReactNode } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import {
  SessionDeletePretaskDocument,
  SessionEditPretaskDocument,
  type SessionPretaskFragment,
} from "../api/generated";
import { Button } from "../ui/Button";
import { Buttons, Confirm, Dialog } from "../ui/Dialog";
import { useDraft } from "../ui/draft";
import { FormError } from "../ui/Field";
import { Markdown } from "../ui/Markdown";
import { MarkdownEditor } from "../ui/MarkdownEditor";
import styles from "./Queue.module.css";
import { headline } from "./words";

interface Props {
  pretask: SessionPretaskFragment;
  onClose: () => void;
}

/** Shows a queued prompt in full, and lets users with permission edit it. Only Cancel discards an edit. */
export function PretaskDialog({ pretask: { id, content }, onClose }: Props): ReactNode {
  const { canAct } = useViewer();
  const draft = useDraft(`pretask ${id}`, content);
  const edit = useAction(SessionEditPretaskDocument, { inline: true });
  const blank = draft.value.trim() === "";
  function finish(): void {
    draft.clear();
    onClose();
  }
  async function save(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (!blank && (await edit.run({ id, content: draft.value }))) finish();
  }
  return (
    <Dialog title={canAct ? "Edit the prompt" : "Queued prompt"} wide onClose={onClose}>
      {canAct ? (
        <form className={styles.form} onSubmit={save}>
          <MarkdownEditor aria-label="Prompt" rows={6} value={draft.value} onChange={draft.set} />
          <FormError error={edit.error} />
          <Buttons>
            <Button onClick={finish}>Cancel</Button>
            <Button type="submit" variant="primary" pending={edit.pending} disabled={blank}>
              Save
            </Button>
          </Buttons>
        </form>
      ) : (
        <Markdown text={content} />
      )}
    </Dialog>
  );
}

export function DeletePretask({ pretask: { id, content }, onClose }: Props): ReactNode {
  const remove = useAction(SessionDeletePretaskDocument);
  return (
    <Confirm
      title="Delete this prompt?"
      verb="Delete"
      pending={remove.pending}
      onConfirm={() => remove.run({ id })}
      onClose={onClose}
    >
      “{headline(content)}” will not run.
    </Confirm>
  );
}
