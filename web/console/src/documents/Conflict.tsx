import { GitMerge } from "lucide-react";
import type { ReactNode, Ref } from "react";
import { DocumentTextDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { count } from "../ui/format";
import { toast } from "../ui/Toasts";
import { Changes } from "./Changes";
import styles from "./documents.module.css";
import type { Edit, Latest } from "./edit";
import { merge } from "./merge";

interface Props {
  documentId: string;
  edit: Edit;
  latest: Latest;
  /** Called with the edit, rebased on the latest version. Nothing is saved yet. */
  onResolve: (edit: Edit) => void;
  ref?: Ref<HTMLElement>;
}

/** Shows what was saved during an edit, and asks what to do about it. */
export function Conflict({ documentId, edit, latest, onResolve, ref }: Props): ReactNode {
  const base = useLive(DocumentTextDocument, { id: documentId, version: edit.baseVersion }).data?.document?.version;
  function combine(): void {
    if (!base) return;
    const { text, clashes } = merge(base.content, edit.content, latest.content);
    onResolve({ content: text, baseVersion: latest.version });
    if (clashes === 0) toast("Combined. Read it over, then save.");
    else toast(`You both changed ${count(clashes, "place")}. Choose between <<<<<<< and >>>>>>>, then save.`, "error");
  }
  return (
    <section ref={ref} className={styles.conflict} aria-label="Conflict" tabIndex={-1}>
      <div role="alert">
        <Notice
          tone="amber"
          icon={GitMerge}
          action={
            <div className={styles.row}>
              <Button small onClick={() => onResolve({ content: edit.content, baseVersion: latest.version })}>
                Keep only mine
              </Button>
              <Button small variant="primary" disabled={!base} onClick={combine}>
                Combine both
              </Button>
            </div>
          }
        >
          {latest.updatedBy.name} saved version {latest.version} while you were editing. Choose what to do with these
          changes before you save. Either way, they stay in the history.
        </Notice>
      </div>
      <Changes documentId={documentId} from={edit.baseVersion} to={latest.version} />
    </section>
  );
}
