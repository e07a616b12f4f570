import { type ReactNode, type SubmitEvent, useRef, useState } from "react";
import { useAction } from "../api/action";
import { fieldOf } from "../api/errors";
import { type DocumentLatestFragment, DocumentSaveDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Buttons } from "../ui/Dialog";
import type { Draft } from "../ui/draft";
import { Field, FormError } from "../ui/Field";
import { MarkdownEditor } from "../ui/MarkdownEditor";
import { toast } from "../ui/Toasts";
import { Conflict } from "./Conflict";
import styles from "./documents.module.css";
import { conflicts, type Edit, hasMarkers, markersLeft, typed } from "./edit";

export interface Unsaved {
  edit?: Edit;
  summary: string;
}

interface Props {
  document: DocumentLatestFragment;
  draft: Draft<Unsaved>;
  autoFocus: boolean;
  refetch: () => Promise<unknown>;
  onClose: () => void;
}

/** Writes a document's next version. */
export function DocumentForm({ document, draft, autoFocus, refetch, onClose }: Props): ReactNode {
  const latest = document.currentVersion;
  const { edit, summary } = draft.value;
  const save = useAction(DocumentSaveDocument, { inline: true });
  const conflict = useRef<HTMLElement>(null);
  const [refusedKey, setRefusedKey] = useState<string>();
  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (conflict.current) return conflict.current.focus();
    if (!edit || edit.content === latest.content) return onClose();
    if (hasMarkers(edit)) return setRefusedKey(draft.key);
    const saved = await save.run({ id: document.id, input: { ...edit, summary: summary.trim() || null } });
    if (!saved) return void refetch().catch(() => {}); // The event about a newer version may not have come yet.
    toast(`Saved as version ${saved.updateDocument.document.currentVersion.version}.`);
    onClose();
  }
  return (
    <form className={styles.stack} aria-label="Edit instructions" onSubmit={submit}>
      {edit && conflicts(edit, latest) && (
        <Conflict
          ref={conflict}
          documentId={document.id}
          edit={edit}
          latest={latest}
          onResolve={(resolved) => draft.set({ edit: resolved, summary })}
        />
      )}
      <MarkdownEditor
        aria-label="Instructions"
        rows={10}
        autoFocus={autoFocus}
        readOnly={save.pending}
        value={edit?.content ?? latest.content}
        onChange={(content) => draft.set({ edit: typed(edit, latest, content), summary })}
      />
      <Field label="Summary of the change">
        <input
          placeholder="Optional"
          autoComplete="off"
          readOnly={save.pending}
          value={summary}
          onChange={(event) => draft.set({ edit, summary: event.target.value })}
        />
      </Field>
      {refusedKey === draft.key && <FormError error={markersLeft} />}
      {fieldOf(save.error) !== "baseVersion" && <FormError error={save.error} />}
      <Buttons>
        <Button onClick={onClose}>{draft.edited ? "Discard changes" : "Cancel"}</Button>
        <Button type="submit" variant="primary" pending={save.pending}>
          Save
        </Button>
      </Buttons>
    </form>
  );
}
