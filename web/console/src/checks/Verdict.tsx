import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { CheckedRunFragment, DiffStatFragment, FollowUpFragment } from "../api/generated";
import { Counts } from "../diff/File";
import { executionUrl, promptUrl } from "../sessions/words";
import { straighten } from "../task/question/Visible";
import { LookBadge, Notice } from "../ui/Badge";
import { count } from "../ui/format";
import { Checks } from "./Checks";
import styles from "./Checks.module.css";
import { lookOf, nameOfFollowUp } from "./result";

export const hasVerdict = (run: CheckedRunFragment): boolean =>
  run.checks.length + run.followUps.length + run.changedTests.length > 0;

/** An execution's checks, and then the fixes, rechecks and undos that followed, each with its own checks and diff. */
export function Verdict({ run }: { run: CheckedRunFragment }): ReactNode {
  if (!hasVerdict(run)) return null;
  // An earlier failure has been superseded, so its output waits to be asked for.
  const lastChecked = [run, ...run.followUps].findLast(({ checks }) =>
    checks.some(({ status }) => status === "PASSED" || status === "FAILED" || status === "ERROR"),
  );
  return (
    <div className={styles.stack}>
      <Checks executionId={run.id} checks={run.checks} showsFailures={lastChecked === run} />
      <ChangedTests paths={run.changedTests} />
      <FollowUps of={run} followUps={run.followUps} lastCheckedId={lastChecked?.id} />
    </div>
  );
}

interface FollowUpsProps {
  of: Pick<CheckedRunFragment, "task" | "session">;
  followUps: FollowUpFragment[];
  /** The one whose failed checks show their output. */
  lastCheckedId?: string;
}

export function FollowUps({ of: run, followUps, lastCheckedId }: FollowUpsProps): ReactNode {
  if (followUps.length === 0) return null;
  return (
    <ol className={styles.followUps} aria-label="Fixes">
      {followUps.map((next) => {
        const subtask = next.subtasks.nodes[0];
        return (
          <li key={next.id} className={styles.stack}>
            <div className={styles.followUp}>
              <Link to={executionUrl({ id: next.id, task: run.task })}>{nameOfFollowUp(next)}</Link>
              <LookBadge look={lookOf(next)} />
              {subtask?.diff && <DiffLink to={promptUrl(run.session.id, subtask.index)} diff={subtask.diff} />}
            </div>
            <Checks executionId={next.id} checks={next.checks} showsFailures={next.id === lastCheckedId} />
            <ChangedTests paths={next.changedTests} />
          </li>
        );
      })}
    </ol>
  );
}

/** A diff's size, as a link to it. */
export function DiffLink({ to, diff }: { to: string; diff: DiffStatFragment }): ReactNode {
  const files = diff.changed.totalCount;
  if (files === 0) return <span className="muted">No changes</span>;
  return (
    <Link to={to} className={styles.diff} title="See the diff">
      <span>{count(files, "file")}</span> <Counts of={diff} />
    </Link>
  );
}

const mostNamed = 10;

function ChangedTests({ paths }: { paths: string[] }): ReactNode {
  if (paths.length === 0) return null;
  return (
    <Notice tone="amber" icon={FlaskConical}>
      This fix edited or deleted tests: <code>{straighten(paths.slice(0, mostNamed).join(", "))}</code>
      {paths.length > mostNamed && ` and ${paths.length - mostNamed} more`}
    </Notice>
  );
}
