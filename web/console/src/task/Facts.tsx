import { Coins, Timer } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PanelExecutionFragment } from "../api/generated";
import { lookOf } from "../checks/result";
import { describeLand } from "../landing/words";
import { SandboxSummary } from "../sandbox/Sandbox";
import { LookBadge, statuses } from "../ui/Badge";
import { count, dollars, short, tokens } from "../ui/format";
import { Duration, Time } from "../ui/Time";
import type { Shown } from "./TaskPanel";
import styles from "./TaskPanel.module.css";

/** The result, duration, tokens and cost, on one line. */
export function Figures({ execution }: { execution: PanelExecutionFragment | null }): ReactNode {
  const cost = execution?.usage.costUsd ?? null;
  return (
    <div className={styles.figures}>
      <LookBadge look={execution ? lookOf(execution) : statuses.UPCOMING} />
      {execution && execution.duration !== null && (
        <span className="muted" title="Time worked">
          <Timer />
          <Duration seconds={execution.duration} running={execution.status === "IN_PROGRESS"} />
        </span>
      )}
      {execution && (execution.tokenUsage > 0 || cost !== null) && (
        <span className="muted">
          <Coins />
          {tokens(execution.tokenUsage)}
          {cost !== null ? ` · ${dollars(cost)}` : execution.completedAt && " · no cost reported"}
        </span>
      )}
    </div>
  );
}

export function Facts({ task, execution }: Shown): ReactNode {
  const bot = execution?.bot ?? task.bot;
  const usage = execution?.usage;
  const split = Object.entries({
    in: usage?.inputTokens,
    out: usage?.outputTokens,
    "written to cache": usage?.cacheWriteTokens,
    "read from cache": usage?.cacheReadTokens,
  }).flatMap(([name, amount]) => (amount ? `${short(amount)} ${name}` : []));
  const facts: Record<string, ReactNode> = {
    Bot: <Link to={`/bots/${bot.id}`}>{bot.name}</Link>,
    Model: execution?.model,
    [task.isReview ? "Review of" : "Child of"]: task.parent && (
      <Link to={`/tasks/${task.parent.id}`}>{task.parent.title}</Link>
    ),
    Project: task.project,
    Variables: task.variables.join(", "),
    Reviewer: task.reviewer && <Link to={`/bots/${task.reviewer.id}`}>{task.reviewer.name}</Link>,
    Branch: execution?.session.branch,
    Base: task.base?.startsWith("task_") ? <Link to={`/tasks/${task.base}`}>Another task's branch</Link> : task.base,
    Land: describeLand(task),
    "Max rounds": (task.land === "PR" || task.reviewer || execution?.session.pullRequest) && `${task.maxRounds}`,
    Sandbox: execution?.sandbox && <SandboxSummary level={execution.sandbox} />,
    Started: execution?.startedAt && <Time at={execution.startedAt} />,
    Ended: execution?.completedAt && <Time at={execution.completedAt} />,
    Attempt: execution && execution.attempt > 1 && `${execution.attempt} of ${task.maxAttempts}`,
    Tokens: split.join(" · "),
    Schedule: task.schedule && `${task.schedule.description}${task.schedule.enabled ? "" : ", turned off"}`,
    "Only if": task.condition,
    Skipped: task.skippedRuns && (
      <>
        {count(task.skippedRuns.count, "run")}, the last <Time at={task.skippedRuns.lastAt} />
      </>
    ),
    "Next run": task.queuedRunAt ? "As soon as the task is free" : task.nextRunAt && <Time at={task.nextRunAt} />,
  };
  return (
    <dl className={styles.facts}>
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
