import { useViewer } from "../account/viewer";
import type { Change } from "../api/feed";
import type { DocumentOwnedFragment } from "../api/generated";

type Owner = DocumentOwnedFragment["owner"];

/** Returns whether the viewer may save a new version of an owner's document now. */
export function useMayEdit(owner: Owner): boolean {
  const { isAdmin } = useViewer();
  return owner.__typename === "Task" ? owner.allowedActions.includes("EDIT") : isAdmin && !owner.archivedAt;
}

export function linkTo(owner: Owner): { to: string; label: string } {
  return owner.__typename === "Task"
    ? { to: `/tasks/${owner.id}`, label: owner.title }
    : { to: `/bots/${owner.id}/instructions`, label: owner.name };
}

const taskChanges: Change["type"][] = ["TaskUpdated", "TaskStatusChanged", "TaskDeleted"];

/**
 * Returns true if a change may affect a document or the task that owns it. While the owner is unknown, any task may
 * be the owner.
 */
export function changesDocument(change: Change, documentId: string | undefined, ownerId: string | undefined): boolean {
  if (change.type === "DocumentUpdated") return !documentId || change.documentId === documentId;
  return taskChanges.includes(change.type) && (!ownerId || change.taskId === ownerId);
}
