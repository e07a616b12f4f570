import { type ReactNode, useMemo } from "react";
import type { CheckFieldsFragment, HoldReason, TaskGroup } from "../api/generated";
import { describeChecking, isAtFault, isFromChecks, testsChangedBy } from "../checks/result";
import { shortened } from "../sessions/words";
import { count, moment, tokens } from "../ui/format";
import { Duration, Time } from "../ui/Time";
import type { Row } from "./read";
import styles from "./TaskCard.module.css";
import { Wait } from "./Wait";

/** Describes what an unfinished task is doing. */
export function activityOf({ status, currentExecution: run }: Row["task"]): ReactNode {
  if (run?.waitingFor) return <Wait id={run.id} reason={run.waitingFor} until={run.waitingUntil} />;
  if (run?.silentSince) return `No sign of progress, reported ${moment(run.silentSince)}`;
  const checking = run && status === "IN_PROGRESS" && describeChecking(run);
  if (checking) return checking;
  if (run?.currentStep) return run.currentStep.title;
  if (status === "PAUSED") return "Waiting to be resumed";
  return status === "PENDING_ACTION" ? "Waiting for a person" : "Working";
}

/** A card's times and figures, each in a span. */
export function TaskFacts({ row: { task, readAt }, group }: { row: Row; group: TaskGroup }): ReactNode {
  const run = task.currentExecution;
  if (group === "UPCOMING" || !run) return <Plans task={task} />;
  const { startedAt, completedAt, duration, retryOf } = run;
  const delivered = task.deliverables.totalCount;
  const start = startedAt ? <Time at={startedAt} /> : undefined;
  const retry = retryOf && (
    <span>
      Attempt {run.attempt}
      {!completedAt && retryOf.error && `, after: ${shortened(retryOf.error.message)}`}
    </span>
  );
  if (!completedAt && !start) return retry ?? <span>Not started yet</span>;
  return (
    <>
      {completedAt && <Obstacle run={run} />}
      {testsChangedBy(run).length > 0 && <span data-tone="amber">A fix edited tests</span>}
      {completedAt && !(run.landing && run.error) && <CheckFacts checks={run.checks} />}
      {run.reverts && <span>{run.error ? `Undo failed: ${shortened(run.error.message)}` : "Undo"}</span>}

      {!completedAt && <span>Started {start}</span>}
      {completedAt && (
        <span>
          {start ? <>{start} – </> : retryOf ? "Ended " : "Never started, ended "}
          {startedAt && sameDay(startedAt, completedAt) ? (
            <time dateTime={completedAt}>{moment(completedAt, Date.parse(completedAt))}</time>
          ) : (
            <Time at={completedAt} />
          )}
        </span>
      )}
      {duration !== null && (
        <span>
          {task.status === "IN_PROGRESS" ? (
            <RunningTime seconds={duration} readAt={readAt} />
          ) : (
            <Duration seconds={duration} />
          )}
        </span>
      )}
      {run.tokenUsage > 0 && <span>{tokens(run.tokenUsage)}</span>}
      {completedAt && delivered > 0 && <span>{count(delivered, "deliverable")}</span>}
      {retry}
    </>
  );
}

const heldFor: Partial<Record<HoldReason, string>> = {
  BUDGET: "Held: past its limit on tokens or cost",
  PAUSED: "Held: paused as a prompt ended",
  INTERRUPTED: "Held: a prompt was interrupted",
};

/** Says why a task failed, or why its queue is held. Failed checks and undos have their own words. */
function Obstacle({ run }: { run: NonNullable<Row["task"]["currentExecution"]> }): ReactNode {
  const {
    error,
    session: { holdReason },
  } = run;
  if (error && !isFromChecks(error) && !run.reverts) {
    return (
      <span className={styles.reason} data-tone="red" title={shortened(error.message)}>
        {shortened(error.message)}
      </span>
    );
  }
  const held = holdReason && heldFor[holdReason];
  return held && <span data-tone="amber">{held}</span>;
}

/** Names the checks that did not simply pass. */
function CheckFacts({ checks }: { checks: CheckFieldsFragment[] }): ReactNode {
  return checks.map((check) => {
    const { name, status, isFlaky } = check;
    if (isAtFault(check)) return <span key={name}>{`${name} ${status === "ERROR" ? "could not run" : "failed"}`}</span>;
    if (status === "FAILED") return <span key={name}>{name} was already failing</span>;
    return isFlaky && <span key={name}>{name} is flaky</span>;
  });
}

const sameDay = (a: string, b: string): boolean => new Date(a).toDateString() === new Date(b).toDateString();

/** A card may scroll into view long after it was read. */
function RunningTime({ seconds, readAt }: { seconds: number; readAt: number }): ReactNode {
  return <Duration running seconds={useMemo(() => seconds + (Date.now() - readAt) / 1000, [seconds, readAt])} />;
}

function Plans({ task }: { task: Row["task"] }): ReactNode {
  const next = task.queuedRunAt ?? task.nextRunAt;
  const ended = task.currentExecution?.completedAt;
  return (
    <>
      {next ? (
        <span>
          Starts <Time at={next} />
        </span>
      ) : (
        <span>{task.schedule?.enabled === false ? "Its schedule is off" : "Not scheduled"}</span>
      )}
      <span>
        {ended ? "Last ran" : "Created"} <Time at={ended ?? task.createdAt} />
      </span>
    </>
  );
}
