import type { TaskStatus } from "../api/generated";
import type { Conditions } from "./read";

/** The filters that the URL can hold, besides the bot and the search. */
export const filterNames = ["status", "project", "person", "since", "until"] as const;

export const statusChoices: Record<string, { label: string; statuses: TaskStatus[] }> = {
  failed: { label: "Failed or timed out", statuses: ["FAILED", "TIMEOUT"] },
  completed: { label: "Completed", statuses: ["COMPLETED"] },
  stopped: { label: "Stopped", statuses: ["STOPPED"] },
  asking: { label: "Needs an answer", statuses: ["PENDING_ACTION"] },
  paused: { label: "Paused", statuses: ["PAUSED"] },
  working: { label: "Working", statuses: ["IN_PROGRESS"] },
  unstarted: { label: "Never started", statuses: ["UPCOMING"] },
};

/** Returns the start of a local day, some days after one such as 2027-03-01. It is undefined for any other text. */
function startOf(date: string | null, daysLater: number): string | undefined {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.getFullYear() >= 1970 && start.getFullYear() < 9999 ? start.toISOString() : undefined;
}

/** Returns the conditions that the URL sets, for all tabs. */
export function conditionsOf(params: URLSearchParams, botId?: string): Conditions {
  return {
    botId,
    search: params.get("search")?.trim() || undefined,
    status: statusChoices[params.get("status") ?? ""]?.statuses,
    project: params.get("project")?.trim() || undefined,
    creatorId: params.get("person") || undefined,
    updatedSince: startOf(params.get("since"), 0),
    updatedUntil: startOf(params.get("until"), 1),
  };
}
