import { Check, CircleCheck, CircleHelp, CircleX, LoaderCircle, TriangleAlert, Undo2 } from "lucide-react";
import type { CheckFieldsFragment, PromptResult, RunResultFragment } from "../api/generated";
import { isLandingFix, lookOfLanding, modes } from "../landing/words";
import { isUnfinished } from "../sessions/words";
import { type Look, statuses } from "../ui/Badge";

export const results: Record<PromptResult, Look> = {
  RUNNING: statuses.IN_PROGRESS,
  PASSED: { label: "Passed", tone: "green", icon: CircleCheck },
  FIXED: { label: "Fixed", tone: "green", icon: CircleCheck },
  UNCHECKED: { label: "Completed, not checked", tone: "gray", icon: Check },
  ALREADY_FAILING: { label: "Already failing", tone: "amber", icon: TriangleAlert },
  UNDONE: { label: "Undone", tone: "amber", icon: Undo2 },
  CHECKS_FAILED: { label: "Checks failed", tone: "red", icon: CircleX },
  CHECK_ERROR: { label: "Check could not run", tone: "red", icon: CircleHelp },
  FAILED: statuses.FAILED,
  STOPPED: statuses.STOPPED,
};

const underWay: Record<string, string> = { FIX: "Being fixed", REVERT: "Being undone", LAND: "Landing" };

type Run = Pick<RunResultFragment, "status" | "result"> & Partial<RunResultFragment>;

/** Returns how an execution's work turned out. A fix or an undo that completed shows what it made of its prompt. */
export function lookOf(run: Run): Look {
  const { status, result, trigger, followUps, continues, landing } = run;
  const active = followUps?.find(isUnfinished);
  if (active) return { label: underWay[active.trigger] ?? "Being checked", tone: "blue", icon: LoaderCircle };
  if (landing) return lookOfLanding(status, landing.mode);
  if (trigger === "REVIEW" && status === "FAILED") return { ...statuses.FAILED, label: "Not approved" };
  if (isLandingFix(run)) return statuses[status]; // The landing that follows it runs the checks.
  if (status === "COMPLETED" && continues) return results[continues.result];
  // The status says more than these results do: paused, timed out, and so on.
  return trigger === "REVERT" || result === "RUNNING" || result === "FAILED" ? statuses[status] : results[result];
}

/** Returns the test files that any fix of an execution's prompt edited or deleted. */
export function testsChangedBy(run: RunResultFragment): string[] {
  return [...new Set((run.continues ?? run).followUps.flatMap((fix) => fix.changedTests))];
}

/** Names a fix, a recheck, an automatic undo, or a landing's next try. */
export function nameOfFollowUp(
  run: Pick<RunResultFragment, "trigger" | "fixAttempt" | "mergesBase" | "landing">,
): string {
  const { trigger, fixAttempt } = run;
  if (run.landing) return "Next try";
  if (isLandingFix(run)) return `Landing fix ${fixAttempt}`;
  if (fixAttempt > 0) return `Fix ${fixAttempt}`;
  return { REVERT: "Undo", CHECK: "Recheck" }[trigger as string] ?? "Retry";
}

/** Says what an unfinished execution is doing about checks or a landing, if anything. */
export function describeChecking(run: RunResultFragment & { checks: CheckFieldsFragment[] }): string | undefined {
  if (run.reverts && run.continues) return "Undoing a prompt whose checks failed";
  const running = run.checks.find(({ status }) => status === "RUNNING");
  if (running) return `Running the check “${running.name}”`;
  if (run.landing) return modes[run.landing.mode].doing;
  if (isLandingFix(run)) return `Fixing what kept it from landing, attempt ${run.fixAttempt}`;
  return run.fixAttempt > 0 ? `Fixing failed checks, attempt ${run.fixAttempt}` : undefined;
}

/** Returns whether a check is a reason why its execution failed. */
export const isAtFault = ({ status, wasFailing }: CheckFieldsFragment): boolean =>
  status === "ERROR" || (status === "FAILED" && !wasFailing);

/** Returns whether the agent did its work, and it was the checks that did not pass. */
export const isFromChecks = (error: { code: string } | null | undefined): boolean =>
  error?.code === "CHECKS_FAILED" || error?.code === "CHECK_ERROR";
