import type { ReactNode } from "react";
import { Redirect, useLocation } from "wouter";
import { PanelRunsDocument } from "../api/generated";
import { useLive } from "../api/live";
import SessionPage from "../sessions/SessionPage";
import { workUrl } from "../sessions/words";
import { useAddress } from "../ui/address";
import { moment } from "../ui/format";
import { Pending } from "../ui/States";
import styles from "./TaskPanel.module.css";

/** A task's queue, changes and landing: those of the run that the URL names, or else of its latest. */
export default function WorkPage({ taskId }: { taskId: string }): ReactNode {
  const [, go] = useLocation();
  const named = useAddress().params.get("run");
  const query = useLive(
    PanelRunsDocument,
    { id: taskId },
    { on: (change) => change.taskId === taskId && /^(Task|ExecutionCreated)/.test(change.type) },
  );
  const task = query.data?.task;
  const sessionId = named ?? task?.currentExecution?.session.id;
  if (!sessionId) return query.data ? <Redirect to={`/tasks/${taskId}`} replace /> : <Pending query={query} />;
  // The URL names the run from then on, so that a new one never replaces what a person is reading or typing in.
  if (!named) return <Redirect to={`${workUrl(taskId, sessionId)}${location.search.replace("?", "&")}`} replace />;

  const { nodes: runs = [], totalCount = 0 } = task?.sessions ?? {};
  const picker = runs.length > 1 && (
    <select
      className={styles.runs}
      aria-label="Run"
      value={sessionId}
      onChange={({ target }) => go(workUrl(taskId, target.value))}
    >
      {runs.map(({ id, createdAt }, index) => (
        <option key={id} value={id}>
          Run {totalCount - index}, {moment(createdAt)}
        </option>
      ))}
      {!runs.some(({ id }) => id === sessionId) && <option value={sessionId}>An earlier run</option>}
    </select>
  );
  return <SessionPage key={sessionId} sessionId={sessionId} isUnderTask beside={picker} />;
}
