import { SearchX, X } from "lucide-react";
import type { ReactNode } from "react";
import { type PanelExecutionFragment, PanelTaskDocument, type PanelTaskFieldsFragment } from "../api/generated";
import { useLive } from "../api/live";
import { workUrl } from "../sessions/words";
import { TaskActions } from "../tasks/TaskActions";
import { Button } from "../ui/Button";
import { Empty, Pending } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Channel } from "./channel/Channel";
import { Executions } from "./Executions";
import { Figures } from "./Facts";
import { Elsewhere } from "./Notices";
import { Overview } from "./Overview";
import { usePlace, type View } from "./place";
import styles from "./TaskPanel.module.css";

export interface Shown {
  task: PanelTaskFieldsFragment;
  /** Null for a task that has never run. */
  execution: PanelExecutionFragment | null;
  refetch: () => Promise<unknown>;
}

interface Props {
  taskId: string;
  onClose: () => void;
  onDeleted: () => void;
}

/** One task, and one of its executions. It fills the box that it is given, and needs the task's id as its key. */
export default function TaskPanel({ taskId, onClose, onDeleted }: Props): ReactNode {
  const place = usePlace();
  const query = useLive(
    PanelTaskDocument,
    { id: taskId, executionId: place.executionId ?? taskId, isChosen: Boolean(place.executionId) },
    {
      on: ({ type, taskId: about, sessionId }): boolean =>
        about === taskId
          ? type !== "MessageAdded" && type !== "DeliverableAdded"
          : sessionId !== undefined && sessionId === execution?.session.id && type !== "CheckpointAdded",
    },
  );
  const data = query.data ?? (query.error ? undefined : query.previous);
  const task = data?.task;
  const chosen = data?.chosen?.task.id === taskId ? data.chosen : null;
  const execution: PanelExecutionFragment | null = chosen ?? task?.currentExecution ?? null;
  const close = <Button variant="quiet" icon={X} label="Close" onClick={onClose} />;

  if (!task) {
    return (
      <section className={styles.panel} aria-label="Task">
        <header className={styles.header}>{close}</header>
        {data ? (
          <Empty icon={SearchX} title="There is no such task">
            It may have been deleted.
          </Empty>
        ) : (
          <Pending query={query} />
        )}
      </section>
    );
  }

  const view = execution ? place.view : "overview";
  const shown = { task, execution, refetch: query.refetch };
  const tab = (to: View, label: string) => ({ to: place.linkTo({ view: to }), label, current: view === to });
  return (
    <section className={styles.panel} aria-label="Task">
      <header className={styles.header}>
        <h2 title={task.title}>{task.title}</h2>
        {close}
      </header>
      <div className={styles.status}>
        <Figures execution={execution} />
        <TaskActions task={task} onDeleted={onDeleted} />
      </div>
      {execution && (
        <div className={styles.tabs}>
          <Tabs
            label="Parts of the task"
            tabs={[
              tab("overview", "Overview"),
              tab("channel", "Channel"),
              { to: `${workUrl(taskId, execution.session.id)}&show=queue`, label: "Queue", current: false },
              { to: `${workUrl(taskId, execution.session.id)}&show=diff`, label: "Changes", current: false },
              { ...tab("executions", "Executions"), count: task.executions.totalCount },
            ]}
          />
        </div>
      )}
      {execution && (
        <Elsewhere task={task} execution={execution} isLatest={execution.id === task.currentExecution?.id} />
      )}
      {view === "overview" && <Overview key={execution?.id} {...shown} />}
      {view === "channel" && execution && <Channel execution={execution} onSent={query.refetch} />}
      {view === "executions" && <Executions taskId={taskId} shownId={execution?.id} />}
    </section>
  );
}
