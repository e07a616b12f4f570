import type { Change } from "../api/feed";
import type { TaskGroup, TaskStatus } from "../api/generated";

/** The list's tabs: each one's name in the URL, and its field among the counts. */
export const groups = [
  { group: "IN_PROGRESS", slug: "in-progress", label: "In progress", counted: "inProgress" },
  { group: "UPCOMING", slug: "upcoming", label: "Upcoming", counted: "upcoming" },
  { group: "FINISHED", slug: "finished", label: "Finished", counted: "finished" },
] as const;

/** Returns the groups that a task is in, its own first. */
export function groupsOf({ status, nextRunAt }: { status: TaskStatus; nextRunAt: string | null }): TaskGroup[] {
  if (status === "UPCOMING") return ["UPCOMING"];
  if (status === "IN_PROGRESS" || status === "PAUSED" || status === "PENDING_ACTION") return ["IN_PROGRESS"];
  return nextRunAt ? ["FINISHED", "UPCOMING"] : ["FINISHED"];
}

const moves = new Set<Change["type"]>([
  "TaskCreated",
  "TaskUpdated",
  "TaskDeleted",
  "TaskStatusChanged",
  "ExecutionCreated",
  "ExecutionFinished",
  "RunSkipped",
]);

/** Returns whether a change may bring a task into a list, or take it out. */
export const movesTask = (change: Change): boolean => moves.has(change.type);
