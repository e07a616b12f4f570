import { type ReactNode, useMemo } from "react";
import type { TaskGroup } from "../api/generated";
import { count, moment, tokens } from "../ui/format";
import { Duration, Time } from "../ui/Time";
import { describeWait } from "../ui/waiting";
import type { Row } from "./read";

/** Says what an unfinished task is at. */
export function activityOf({ status, currentExecution: run }: Row["task"]): string {
  if (run?.waitingFor) return describeWait(run.waitingFor, run.waitingUntil);
  if (run?.currentStep) return run.currentStep.title;
  if (status === "PAUSED") return "Waiting to be resumed";
  return status === "PENDING_ACTION" ? "Waiting for a person" : "Working";
}

/** A card's times and figures, each in a span. */
export function TaskFacts({ row: { task, readAt }, group }: { row: Row; group: TaskGroup }): ReactNode {
  const run = task.currentExecution;
  if (group === "UPCOMING" || !run) return <Plans task={task} />;
  const { startedAt, completedAt, duration } = run;
  const start = startedAt ? <Time at={startedAt} /> : undefined;
  if (!completedAt && !start) return <span>Not started yet</span>;
  return (
    <>
      {!completedAt && <span>Started {start}</span>}
      {completedAt && (
        <span>
          {start ? <>{start} – </> : "Never started, ended "}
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
      <span>{tokens(run.tokenUsage)}</span>
      {completedAt && <span>{count(run.deliverables.totalCount, "file")}</span>}
    </>
  );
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
