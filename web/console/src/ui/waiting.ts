import type { WaitReason } from "../api/generated";
import { moment } from "./format";

const reasons: Record<WaitReason, string> = {
  BOT: "Waiting for the bot to pick it up",
  RUNNER: "Waiting for a runner to come online",
  PROJECT: "Waiting for its project: no runner offers it, or another task is using it",
  CONCURRENCY: "Waiting for the bot to finish other work",
  RETRY_DELAY: "Waiting to try again",
  QUOTA: "Waiting for the bot's quota to return",
  DAILY_CAP: "Waiting for a daily cap to reset, or for an admin to raise it",
  CHILDREN: "Waiting for its child tasks",
  REVIEW: "Waiting for its reviewer",
  DEPENDENCY: "Waiting for other tasks to be done",
};

/**
 * No event reports that a runner connected or left, so a waiting execution is polled at this interval, in
 * milliseconds.
 */
export const readWaitsEvery = 10_000;

/** Says why no agent has an execution yet, and until when if that is known. */
export function describeWait(reason: WaitReason, until?: string | null): string {
  return until ? `${reasons[reason]} (${moment(until)})` : reasons[reason];
}
