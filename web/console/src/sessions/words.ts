import type { HoldReason, SessionSource, TaskStatus } from "../api/generated";

/** CLINE also stands for Roo Code and Kilo Code. */
export const sources: Record<SessionSource, string> = { ERRAND: "", CLAUDE_CODE: "Claude Code", CLINE: "Imported" };

export const holds: Record<HoldReason, string> = {
  FAILED: "The queue is held because a prompt failed.",
  TIMEOUT: "The queue is held because a prompt ran out of time.",
  STOPPED: "The queue is held because someone stopped a prompt.",
  INTERRUPTED:
    "The queue is held because a prompt was not seen to end in its terminal. It may be partly or wholly done.",
  PAUSED: "The queue is held because someone paused the task just as a prompt ended.",
  BUDGET: "The queue is held because the session is past its limit on tokens or cost. Going on grants as much again.",
  REPOSITORY:
    "The queue is held because git is in a state that Errand will not build on. The agent did its work, so going on does not run that prompt again.",
  CHECKS: "The queue is held because a prompt's checks did not pass.",
  TASK_BUSY: "Another session of this task is running. The queue goes on when that ends.",
};

/** Says what the two buttons do to a queue that its checks hold. Only a runner can run checks without the agent. */
export function choicesOnChecks(session: { runner: object | null }): { retry: string; skip: string } {
  return {
    retry: session.runner ? "Retry runs the checks again, not the prompt." : "Retry gives the prompt to the bot again.",
    skip: "Skip keeps the work as it is, and continues.",
  };
}

export const adviceOnChecks = (session: { runner: object | null }): string =>
  Object.values(choicesOnChecks(session)).join(" ");

export const titleOf = (session: { title: string | null }): string =>
  withoutMarks(session.title ?? "") || "Untitled session";

export const firstLine = (text: string): string => /\S.{0,300}/.exec(text)?.[0] ?? "";

/** The start of an error, whose reason may follow its first line. */
export const shortened = (message: string): string => message.slice(0, 200).toWellFormed();

/** Strips Markdown syntax from a line. Code, snake_case and globs are left alone. */
function withoutMarks(line: string): string {
  return line
    .replace(/^(?:(?:#{1,6}|[>*+-]) +)+/, "")
    .replace(
      /(`+)(.+?)\1|!?\[([^\]]+)\]\([^)]*\)|(?<!\S)(\*{1,3}|~~)(?=[\p{L}\p{N}`])(.+?)(?<=[^\s/*])\4(?![\w*])/gu,
      (_all, _ticks, code, link, _stars, stressed) => code ?? withoutMarks(link ?? stressed),
    )
    .trim();
}

/** Returns the first non-empty line of a prompt, as plain text. */
export function headline(prompt: string): string {
  return withoutMarks(firstLine(prompt.replace(/^\s*(?:```[\w-]*|---)\r?\n/, ""))) || "An empty prompt";
}

export function isUnfinished(run: { status: TaskStatus } | null | undefined): boolean {
  return run?.status === "IN_PROGRESS" || run?.status === "PAUSED" || run?.status === "PENDING_ACTION";
}

export const executionUrl = (run: { id: string; task: { id: string } }): string =>
  `/tasks/${run.task.id}?execution=${run.id}`;

export const promptUrl = (sessionId: string, index: number): string => `/sessions/${sessionId}?prompt=${index + 1}`;

/** Returns true if the agent did its work, and only git's state kept the runner from continuing. */
export const isRepositoryState = (error: { code: string } | null | undefined): boolean =>
  error?.code === "REPOSITORY_STATE";

/** Returns the page of a task that has the queue, the changes and the landing of one of its runs. */
export const workUrl = (taskId: string, sessionId: string): string => `/tasks/${taskId}/work?run=${sessionId}`;
