import { SkipForward } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import {
  PanelExecutionsDocument,
  type RunResultFragment,
  type SkippedRunsFieldsFragment,
  type Trigger,
} from "../api/generated";
import { usePages } from "../api/pages";
import { lookOf, nameOfFollowUp } from "../checks/result";
import { TestsChanged } from "../checks/TestsChanged";
import { isLandingFix, nameOfLanding } from "../landing/words";
import { SandboxBadge } from "../sandbox/Sandbox";
import { RunIcon } from "../tasks/Wait";
import { count, duration, tokens } from "../ui/format";
import { More } from "../ui/More";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { usePlace } from "./place";
import styles from "./TaskPanel.module.css";

const triggers: Record<Trigger, string> = {
  MANUAL: "Started by a person",
  SCHEDULE: "Scheduled run",
  DELIVERY: "Triggered run",
  RESTART: "Restart",
  RETRY: "Retry",
  PROMPT: "Follow-up prompt",
  PRETASK: "Queued prompt",
  REVERT: "Undo",
  FIX: "Fix",
  CHECK: "Checks run again",
  LAND: "Landing",
  CHILDREN: "Results of its child tasks",
  REVIEW: "Second opinion",
  REVIEW_COMMENTS: "The reviewer's comments",
};

/** An execution that has its own prompt is labelled with the prompt's first line. */
function nameOf(run: RunResultFragment, prompt = ""): string {
  const { trigger, landing } = run;
  if (landing) return `${run.continues ? "Landing again" : "Landing"}: ${nameOfLanding(landing)}`;
  if (trigger === "FIX") return isLandingFix(run) ? nameOfFollowUp(run) : `${nameOfFollowUp(run)} for failed checks`;
  const line = prompt.trimStart().slice(0, 200).split("\n", 1)[0]?.toWellFormed();
  return ((trigger === "PRETASK" || trigger === "PROMPT") && line) || triggers[trigger];
}

/** A task's executions, newest first. Choosing one shows it in the panel. */
export function Executions({ taskId, shownId }: { taskId: string; shownId?: string }): ReactNode {
  const { linkTo } = usePlace();
  const list = usePages(PanelExecutionsDocument, { id: taskId, first: 30 }, (data) => data.task?.executions, {
    on: (change) => change.taskId === taskId && /^(Execution|TaskStatus|TokenUsage)/.test(change.type),
  });
  if (!list.data) return <Pending query={list} />;
  return (
    <div className={styles.scroll}>
      <ol className={styles.executions} aria-label="Executions">
        <Skipped runs={list.data.task?.skippedRuns} />
        {list.nodes.map((run, index) => (
          <Fragment key={run.id}>
            <li>
              <Link
                to={linkTo({ view: "overview", executionId: index === 0 ? null : run.id })}
                aria-current={run.id === shownId}
              >
                <RunIcon look={lookOf(run)} waits={run.waitingFor !== null} />
                <span className="muted">#{run.version}</span>
                <span className={`truncate ${styles.trigger}`} title={triggers[run.trigger]}>
                  {nameOf(run, run.pretask?.content ?? run.subtasks.nodes[0]?.prompt)}
                </span>
                <TestsChanged paths={run.changedTests} />
                <SandboxBadge level={run.sandbox} />
                <span className="muted">
                  <Time at={run.createdAt} />
                  {run.duration !== null && ` · ${duration(run.duration)}`}
                  {run.tokenUsage > 0 && ` · ${tokens(run.tokenUsage)}`}
                </span>
              </Link>
            </li>
            <Skipped runs={run.skippedBefore} />
          </Fragment>
        ))}
      </ol>
      <More pages={list} label="Show earlier executions" />
    </div>
  );
}

function Skipped({ runs }: { runs: SkippedRunsFieldsFragment | null | undefined }): ReactNode {
  if (!runs) return null;
  return (
    <li className={styles.skipped}>
      <SkipForward />
      <span className="truncate">{count(runs.count, "run")} skipped: the condition said no</span>
      <Time at={runs.lastAt} />
    </li>
  );
}
