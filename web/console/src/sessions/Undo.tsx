import { CircleCheck, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useKey } from "../api/action";
import { type SessionRunFragment, SessionUndoDocument, type WaitReason } from "../api/generated";
import { Notice } from "../ui/Badge";
import { Confirm } from "../ui/Dialog";
import { count } from "../ui/format";
import { describeWait } from "../ui/waiting";
import type { Prompt } from "./prompts";
import { headline, isUnfinished } from "./words";

const mostNamed = 10;

export function ConfirmUndo({ prompt, onClose }: { prompt: Prompt; onClose: () => void }): ReactNode {
  const undo = useAction(SessionUndoDocument);
  const [key] = useKey();
  return (
    <Confirm
      title={`Undo prompt ${prompt.number}?`}
      verb="Undo"
      pending={undo.pending}
      onConfirm={() => undo.run({ id: prompt.id, key })}
      onClose={onClose}
    >
      The runner takes the changes of “{headline(prompt.prompt)}” out of{" "}
      {count(prompt.diff?.changed.totalCount ?? 0, "file")}, and keeps later edits. If one of those is in the way,
      nothing changes.
    </Confirm>
  );
}

function conflictsOf(error: SessionRunFragment["error"]): string[] {
  const details = error?.code === "REVERT_CONFLICT" ? error.details : null;
  const files = details && typeof details === "object" && "files" in details ? details.files : null;
  return Array.isArray(files) ? files.map(String) : [];
}

/** Says how an execution that undoes a prompt is going, or went. */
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
  const conflicts = conflictsOf(run.error);
  return (
    <Notice tone="red" icon={TriangleAlert}>
      <strong>
        Prompt {number} was not undone{conflicts.length > 0 ? "." : ":"}
      </strong>{" "}
      {conflicts.length > 0
        ? "Later changes to these files are in the way. Undo those first."
        : (run.error?.message ?? "someone stopped the undo.")}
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
