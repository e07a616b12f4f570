import { FileX, History, Pencil } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { DocumentCurrentDocument, type DocumentCurrentQuery } from "../api/generated";
import { type Live, useLive } from "../api/live";
import { Button, ButtonLink } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { Markdown } from "../ui/Markdown";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { DocumentForm, type Unsaved } from "./DocumentForm";
import styles from "./documents.module.css";
import { changesDocument, useMayEdit } from "./owner";

/** A document's latest text, which users with permission can edit in place. */
export function DocumentEditor({ documentId }: { documentId: string }): ReactNode {
  const query: Live<DocumentCurrentQuery> = useLive(
    DocumentCurrentDocument,
    { id: documentId },
    { on: (change) => changesDocument(change, documentId, query.data?.document?.owner.id) },
  );
  if (!query.data) return <Pending query={query} />;
  if (!query.data.document) return <Empty icon={FileX} title="There is no such document" />;
  return <Loaded key={documentId} document={query.data.document} refetch={query.refetch} />;
}

function Loaded({
  document,
  refetch,
}: {
  document: NonNullable<DocumentCurrentQuery["document"]>;
  refetch: () => Promise<unknown>;
}): ReactNode {
  const latest = document.currentVersion;
  const mayEdit = useMayEdit(document.owner);
  const draft = useDraft<Unsaved>(`document ${document.id}`, { summary: "" });
  const [opened, setOpened] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);
  const editing = mayEdit && (opened || draft.edited);
  function close(): void {
    flushSync(() => {
      draft.clear();
      setOpened(false);
    });
    editButton.current?.focus();
  }
  return (
    <div className={styles.stack}>
      <div className={styles.row}>
        <p className={`muted ${styles.grow}`}>
          Version {latest.version} · {latest.updatedBy.name} · <Time at={latest.createdAt} />
        </p>
        <ButtonLink small variant="quiet" icon={History} to={`/documents/${document.id}`}>
          History
        </ButtonLink>
        {mayEdit && !editing && (
          <Button ref={editButton} small icon={Pencil} onClick={() => setOpened(true)}>
            Edit instructions
          </Button>
        )}
      </div>
      {editing ? (
        <DocumentForm document={document} draft={draft} autoFocus={opened} refetch={refetch} onClose={close} />
      ) : latest.content.trim() ? (
        <div className={styles.text}>
          <Markdown text={latest.content} />
        </div>
      ) : (
        <p className={styles.nothing}>There are no instructions yet.</p>
      )}
    </div>
  );
}
