import type { Change } from "../api/feed";

// When the schema gains an event type, the type check fails here until the type has a label.
const events: Record<Change["type"], [group: string, label: string]> = {
  InterventionRequested: ["Questions", "Question asked"],
  InterventionResolved: ["Questions", "Question answered"],
  InterventionExpired: ["Questions", "Question expired"],
  ChecksFailed: ["Stalls", "Checks failed"],
  QueueHeld: ["Stalls", "Queue held"],
  ExecutionStalled: ["Stalls", "Execution stalled"],
  BotHeld: ["Stalls", "Bot out of quota"],
  TaskFailed: ["Tasks", "Task failed"],
  TaskStatusChanged: ["Tasks", "Task status changed"],
  TaskCreated: ["Tasks", "Task created"],
  TaskUpdated: ["Tasks", "Task edited"],
  TaskDeleted: ["Tasks", "Task deleted"],
  RunSkipped: ["Tasks", "Scheduled run skipped"],
  DocumentUpdated: ["Tasks", "Document edited"],
  ExecutionCreated: ["Executions", "Execution created"],
  ExecutionDispatched: ["Executions", "Execution ready"],
  ExecutionClaimed: ["Executions", "Execution taken"],
  ExecutionFinished: ["Executions", "Execution finished"],
  CheckUpdated: ["Executions", "Check changed"],
  StepUpdated: ["Executions", "Steps changed"],
  TokenUsageUpdated: ["Executions", "Usage changed"],
  HostBlocked: ["Executions", "Host blocked"],
  DeliverableAdded: ["Executions", "File delivered"],
  MessageAdded: ["Executions", "Message added"],
  SessionUpdated: ["Sessions", "Session changed"],
  SessionDeleted: ["Sessions", "Session deleted"],
  PretaskQueueChanged: ["Sessions", "Queue changed"],
  PretaskQueueEmpty: ["Sessions", "Queue finished"],
  PretaskStarted: ["Sessions", "Queued prompt started"],
  PretaskCompleted: ["Sessions", "Queued prompt done"],
  PretaskFailed: ["Sessions", "Queued prompt failed"],
  SubtaskStarted: ["Sessions", "Subtask started"],
  SubtaskUpdated: ["Sessions", "Subtask changed"],
  CheckpointAdded: ["Sessions", "Checkpoint added"],
  CommentsChanged: ["Review", "Comments changed"],
  FileRequested: ["Review", "File asked for"],
  BranchUpdated: ["Review", "Branch changed"],
  PullRequestUpdated: ["Review", "Pull request changed"],
  AuditEntryAdded: ["Workspace", "Audit entry added"],
  ReviewClosed: ["Review", "Work landed, accepted or discarded"],
};

/** A webhook may also name an interface, which stands for all of its types. */
const families = { TaskEvent: "Every task event", SessionEvent: "Every session event", Event: "Every event" };

const choices = [
  ...Object.entries(events).map(([type, [group, label]]) => ({ type, group, label })),
  ...Object.entries(families).map(([type, label]) => ({ type, group: "Whole groups", label })),
];

export const labelOf = (type: string): string => choices.find((each) => each.type === type)?.label ?? type;

/** The choices by group. An interface is offered only to a webhook that has it, as one from the command line may. */
export function groupsFor(saved: string[]): { group: string; members: { type: string; label: string }[] }[] {
  const offered = choices.filter(({ type }) => type in events || saved.includes(type));
  return [...new Set(offered.map(({ group }) => group))].map((group) => ({
    group,
    members: offered.filter((each) => each.group === group),
  }));
}
