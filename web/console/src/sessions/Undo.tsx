import { CircleCheck, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useKey } from "../api/action";
import {
  type FileChange,
  type SessionRunFragment,
  SessionUndoDocument,
  SessionUndoFilesDocument,
  type WaitReason,
} from "../api/generated";
import { useLive } from "../api/live";
import { Notice } from "../ui/Badge";
import { Confirm } from "../ui/Dialog";
import { count } from "../ui/format";
import { Pending } from "../ui/States";
import { describeWait } from "../ui/waiting";
import type { Prompt } from "./prompts";
import styles from "./Undo.module.css";
import { headline, isRepositoryState, isUnfinished } from "./words";

const mostNamed = 10;

/** What an undo does to a file that its prompt changed in this way. */
const undoing: Record<FileChange, string> = {
  ADDED: "is deleted",
  DELETED: "comes back",
  MODIFIED: "is changed back",
  RENAMED: "gets its old name",
};

/** Shows the files that an undo would change, and asks. */
export function ConfirmUndo({ prompt, onClose }: { prompt: Prompt; onClose: () => void }): ReactNode {
  const undo = useAction(SessionUndoDocument);
  const [key] = useKey();
  const query = useLive(SessionUndoFilesDocument, { id: prompt.id }, { on: ({ type }) => type === "CheckpointAdded" });
  const files = query.data?.subtask?.diff?.undone;
  return (
    <Confirm
      title={`Undo prompt ${prompt.number}?`}
      verb="Undo"
      pending={undo.pending}
      disabled={!files}
      onConfirm={() => undo.run({ id: prompt.id, key })}
      onClose={onClose}
    >
      <p>
        The runner takes back the changes of “{headline(prompt.prompt)}”, and keeps later edits. If one of those is in
        the way, nothing changes.
      </p>
      {files ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <ul className={styles.files} aria-label="Files to undo" tabIndex={0}>
          {files.nodes.map(({ path, oldPath, change }) => (
            <li key={path}>
              <code>{path}</code> <span className="muted">{undoing[change]}</span>{" "}
              {change === "RENAMED" && <code>{oldPath}</code>}
            </li>
          ))}
          {files.totalCount > files.nodes.length && (
            <li>and {count(files.totalCount - files.nodes.length, "more file")}</li>
          )}
        </ul>
      ) : (
        <Pending query={query} />
      )}
      <Notice tone="amber" icon={TriangleAlert}>
        Edits of your own, made while the agent worked, may be among these changes. They would be undone too.
      </Notice>
    </Confirm>
  );
}

function conflictsOf(error: SessionRunFragment["error"]): string[] {
  const details = error?.code === "REVERT_CONFLICT" ? error.details : null;
  const files = details && typeof details === "object" && "files" in details ? details.files : null;
  return Array.isArray(files) ? files.map(String) : [];
}

/** Shows the progress or the result of an undo. */
export function UndoOutcome({
  run,
  waitingFor,
}: {
  run: SessionRunFragment;
  waitingFor?: WaitReason | null;
}): ReactNode {
  if (!run.reverts) return null;
  const number = run.reverts.index + 1;
  if (isUnfinished(run)) {
    return (
      <Notice tone="blue" icon={LoaderCircle}>
        Undoing prompt {number}. {waitingFor && `${describeWait(waitingFor)}.`}
      </Notice>
    );
  }
  if (run.status === "COMPLETED")
    return (
      <Notice tone="green" icon={CircleCheck}>
        Prompt {number} was undone.
      </Notice>
    );
  if (isRepositoryState(run.error)) {
    return (
      <Notice tone="amber" icon={TriangleAlert}>
        <strong>Check the repository after the undo of prompt {number}:</strong> {run.error?.message}
      </Notice>
    );
  }
  const conflicts = conflictsOf(run.error);
  return (
    <Notice tone="red" icon={TriangleAlert}>
      <strong>Prompt {number} was not undone:</strong> {run.error?.message ?? "someone stopped the undo."}
      {conflicts.length > 0 && (
        <ul aria-label="Files in conflict">
          {conflicts.slice(0, mostNamed).map((path) => (
            <li key={path}>
              <code>{path}</code>
            </li>
          ))}
          {conflicts.length > mostNamed && <li>and {count(conflicts.length - mostNamed, "more file")}</li>}
        </ul>
      )}
    </Notice>
  );
}
