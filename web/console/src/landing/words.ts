import { Check, CircleX, Eye, GitMerge, GitPullRequest, LoaderCircle, Trash2, Upload } from "lucide-react";
import type { LandingStatusFragment, LandMode, ReviewStatus, TaskStatus } from "../api/generated";
import { isUnfinished } from "../sessions/words";
import { type Look, statuses } from "../ui/Badge";

/** What a landing is doing while it runs, and how it is shown once it has succeeded. */
export const modes: Record<LandMode, { doing: string; done: Look }> = {
  MERGE: { doing: "Merging into the base", done: { label: "Merged", tone: "green", icon: GitMerge } },
  PUSH: { doing: "Pushing the branch", done: { label: "Pushed", tone: "green", icon: Upload } },
  PR: {
    doing: "Pushing for a pull request",
    done: { label: "In a pull request", tone: "green", icon: GitPullRequest },
  },
};

const landing: Look = { label: "Landing", tone: "blue", icon: LoaderCircle };
const notLanded: Look = { label: "Not landed", tone: "red", icon: CircleX };

const reviews: Record<ReviewStatus, Look> = {
  OPEN: { label: "To review", tone: "blue", icon: Eye },
  LANDED: { label: "Landed", tone: "green", icon: GitMerge },
  ACCEPTED: { label: "Accepted", tone: "green", icon: Check },
  DISCARDED: { label: "Discarded", tone: "gray", icon: Trash2 },
};

export function nameOfLanding({ mode, squash }: { mode: LandMode; squash: boolean }): string {
  return { MERGE: squash ? "Merge as one commit" : "Merge", PUSH: "Push", PR: "Pull request" }[mode];
}

/** Returns how one try of a landing went. */
export function lookOfLanding(status: TaskStatus, mode: LandMode): Look {
  if (status === "COMPLETED") return modes[mode].done;
  return status === "FAILED" ? notLanded : status === "IN_PROGRESS" ? landing : statuses[status];
}

/** Returns whether an execution is the agent's fix for a landing, and not for a prompt's checks. */
export const isLandingFix = (run: { fixAttempt?: number; mergesBase?: boolean }): boolean =>
  Boolean(run.mergesBase && run.fixAttempt);

/** Returns what has become of a session's work, or undefined while it has none. */
export function lookOfWork({
  review,
  branchState,
  pullRequest,
  currentExecution: run,
}: LandingStatusFragment): Look | undefined {
  if (run && isUnfinished(run) && (run.landing || isLandingFix(run))) return landing;
  if (review === "LANDED" && (branchState?.isMerged || pullRequest?.state === "MERGED")) return modes.MERGE.done;
  if (review === "LANDED" && run?.landing?.mode === "PUSH" && run.status === "COMPLETED") return modes.PUSH.done;
  if (review !== "OPEN") return review ? reviews[review] : undefined;
  if (run?.landing && run.status === "FAILED") return notLanded;
  if (pullRequest?.state !== "OPEN") return reviews.OPEN;
  return { label: `Pull request #${pullRequest.number}`, tone: "blue", icon: GitPullRequest };
}

/** Returns whether a session has anything to say about landing. */
export const hasLanding = (session: LandingStatusFragment): boolean => lookOfWork(session) !== undefined;

export const landingUrl = (sessionId: string): string => `/sessions/${sessionId}?show=landing`;

/** Describes a task's `land` setting. */
export function describeLand({ land, squash }: { land: LandMode | null; squash: boolean }): string | undefined {
  return land ? `${nameOfLanding({ mode: land, squash })}, once its queue is done and its checks pass` : undefined;
}
