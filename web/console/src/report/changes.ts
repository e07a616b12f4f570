import type { Change } from "../api/feed";

/** Returns whether a change may add or remove something that needs a person. */
export const changesAttention = ({ type }: Change): boolean =>
  /^(Intervention|Execution|Task|Session|Pretask|QueueHeld|BotHeld|RunSkipped|Review|Branch|PullRequest)/.test(type);

/** Some causes end without an event, such as a silence, so the report is also polled, in milliseconds. */
export const readReportEvery = 30_000;

/** Returns whether a change may alter how a prompt went. Usage changes too often for that, and is polled. */
export const changesPrompts = ({ type }: Change): boolean =>
  /^(Execution(Created|Claimed|Finished)|Task(Updated|Deleted|StatusChanged)|Subtask|Check|Review|Branch|PullRequest)/.test(
    type,
  );
