import type { HoldReason, SessionSource, TaskStatus } from "../api/generated";

export const sources: Record<SessionSource, string> = { ERRAND: "Errand", CLAUDE_CODE: "Claude Code", CLINE: "Cline" };

export const holds: Record<HoldReason, string> = {
  FAILED: "The queue is held because a prompt failed.",
  TIMEOUT: "The queue is held because a prompt ran out of time.",
  STOPPED: "The queue is held because someone stopped a prompt.",
  PAUSED: "The queue is held because someone paused the task just as a prompt ended.",
  BUDGET: "The queue is held because the session has used its token budget. Going on grants as much again.",
  TASK_BUSY: "Another session of this task is running. The queue goes on when that ends.",
};

export const titleOf = (session: { title: string | null }): string => session.title || "Untitled session";

/** Returns the first line of a prompt that says something. */
export function headline(prompt: string): string {
  return /\S.{0,300}/.exec(prompt.replace(/^\s*#+ /, ""))?.[0] ?? "An empty prompt";
}

export function isUnfinished(run: { status: TaskStatus } | null | undefined): boolean {
  return run?.status === "IN_PROGRESS" || run?.status === "PAUSED" || run?.status === "PENDING_ACTION";
}

export const executionUrl = (run: { id: string; task: { id: string } }): string =>
  `/tasks/${run.task.id}?execution=${run.id}`;
