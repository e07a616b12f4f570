import type { FormEvent, ReactNode } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import {
  SessionDeletePretaskDocument,
  SessionEditPretaskDocument,
  type SessionPretaskFragment,
  SessionPretaskNowDocument,
} from "../api/generated";
import { Button } from "../ui/Button";
import { Clashes } from "../ui/Clashes";
import { Buttons, Confirm, Dialog } from "../ui/Dialog";
import { useDraft } from "../ui/draft";
import type { Touched } from "../ui/edit";
import { untouched, useEdit } from "../ui/edit";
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
export function PretaskDialog({ pretask, onClose }: Props): ReactNode {
  const { id, content } = pretask;
  const { canAct } = useViewer();
  const draft = useDraft<Touched<{ prompt: string }>>(`queued prompt ${id}`, untouched);
  const update = useAction(SessionEditPretaskDocument, { inline: true });
  async function reread(): Promise<SessionPretaskFragment | null> {
    const { node } = await readOnce(SessionPretaskNowDocument, { id });
    return node?.__typename === "Pretask" ? node : null;
  }
  const edit = useEdit({ draft, read: pretask, reread, valuesOf: (read) => ({ prompt: read.content }) });
  const blank = edit.values.prompt.trim() === "";

  function cancel(): void {
    draft.clear();
    onClose();
  }

  async function save(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (blank) return;
    if (await edit.save(({ revision }, { prompt }) => update.run({ id, content: prompt, revision }))) onClose();
  }

  return (
    <Dialog title={canAct ? "Edit the prompt" : "Queued prompt"} wide onClose={onClose}>
      {canAct ? (
        <form className={styles.form} onSubmit={save}>
          <Clashes edit={edit} />
          <MarkdownEditor
            aria-label="Prompt"
            rows={6}
            value={edit.values.prompt}
            onChange={(prompt) => edit.set({ prompt })}
          />
          <FormError error={update.error} />
          <Buttons>
            <Button onClick={cancel}>Cancel</Button>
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
