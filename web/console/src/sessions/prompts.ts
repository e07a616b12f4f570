import type { Change } from "../api/feed";
import { type DiffStatFragment, SessionCheckpointsDocument, type SessionSubtaskFragment } from "../api/generated";
import { usePages } from "../api/pages";

export interface Prompt extends SessionSubtaskFragment {
  /** Numbered from 1, as on the command line. */
  number: number;
  /** The number of the undo that took its changes out, unless that was undone too. */
  undoneBy?: number;
}

export function promptsOf(subtasks: SessionSubtaskFragment[]): Prompt[] {
  const undoneBy = new Map<number, number>();
  for (const { index, execution, diff } of subtasks.toReversed()) {
    const changedNothing = diff?.changed.totalCount === 0; // as on another branch
    if (execution?.reverts && execution.status === "COMPLETED" && !undoneBy.has(index) && !changedNothing) {
      undoneBy.set(execution.reverts.index, index + 1);
    }
  }
  return subtasks.map((each) => ({ ...each, number: each.index + 1, undoneBy: undoneBy.get(each.index) }));
}

/** A checkpoint that changed something. */
export interface Step {
  id: string;
  /** Numbered from 1. Changes from before the prompt began have 0. */
  number: number;
  timestamp: string;
  diff: DiffStatFragment;
}

/** Returns a prompt's steps, which are undefined until they are read. */
export function useSteps(
  prompt: Prompt | undefined,
  on: (change: Change) => boolean,
): { steps: Step[] | undefined; error: unknown; refetch: () => Promise<unknown> } {
  const pages = usePages(SessionCheckpointsDocument, { id: prompt?.id ?? "" }, (data) => data.subtask?.checkpoints, {
    on,
    all: true,
    skip: !prompt,
  });
  let counted = 0;
  const steps = pages.nodes.flatMap(({ id, ref, timestamp, diff }, index) => {
    if (!diff?.changed.totalCount) return [];
    return { id, timestamp, diff, number: index === 0 && ref === prompt?.diff?.fromRef ? 0 : ++counted };
  });
  return { steps: pages.data && !pages.stale ? steps : undefined, error: pages.error, refetch: pages.refetch };
}
