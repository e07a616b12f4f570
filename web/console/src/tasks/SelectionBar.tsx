import type { LucideIcon } from "lucide-react";
import { RotateCw, Square, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useState } from "react";
import { useKey } from "../api/action";
import { client } from "../api/client";
import { messageOf } from "../api/errors";
import type { TaskAction } from "../api/generated";
import { TaskActionDeleteDocument, TaskActionRestartDocument, TaskActionStopDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { count, number } from "../ui/format";
import { toast } from "../ui/Toasts";
import type { Row } from "./read";
import styles from "./Tasks.module.css";

type Task = Row["task"];

interface Props {
  rows: Row[];
  selected: Set<string>;
  onSelect: (selected: Set<string>) => void;
}

/** Stops, restarts or deletes the selected tasks. Each button takes those that allow its action. */
export default function SelectionBar({ rows, selected, onSelect }: Props): ReactNode {
  const [running, setRunning] = useState<TaskAction>();
  const [doomed, setDoomed] = useState<Task[]>();
  const [key] = useKey();
  const tasks = rows.map(({ task }) => task).filter(({ id }) => selected.has(id));
  const allowing = (action: TaskAction): Task[] =>
    tasks.filter(({ allowedActions }) => allowedActions.includes(action));

  const send: Partial<Record<TaskAction, (task: Task) => Promise<unknown>>> = {
    STOP: ({ id, currentExecution: run }) =>
      client.mutate({ mutation: TaskActionStopDocument, variables: { id, executionId: run?.id, keepSchedule: true } }),
    RESTART: ({ id, currentExecution: run }) =>
      client.mutate({ mutation: TaskActionRestartDocument, variables: { id, key: `${key} ${run?.id}` } }),
    DELETE: ({ id }) => client.mutate({ mutation: TaskActionDeleteDocument, variables: { id } }),
  };

  /** A task that is refused stays selected, and does not keep the others from their turn. */
  async function applyTo(some: Task[], action: TaskAction, done: string): Promise<boolean> {
    if (running) return false;
    setRunning(action);
    const [left, reasons] = [new Set(selected), [] as string[]];
    for (const task of some) {
      await send[action]?.(task).then(
        () => left.delete(task.id),
        (error) => reasons.push(`“${task.title}”: ${messageOf(error)}`),
      );
    }
    setRunning(undefined);
    onSelect(left);
    const outcome = `${done} ${count(some.length - reasons.length, "task")}.`;
    if (reasons.length === 0) toast(outcome);
    else toast(`${outcome} ${number(reasons.length)} could not be. ${reasons[0]}`, "error");
    return true;
  }

  function button(action: TaskAction, verb: string, icon: LucideIcon, act: (some: Task[]) => unknown): ReactNode {
    const some = allowing(action);
    if (some.length === 0) return null;
    return (
      <Button small icon={icon} pending={running === action} onClick={() => act(some)}>
        {verb} {number(some.length)}
      </Button>
    );
  }

  return (
    <section className={styles.selection} aria-label="Selection">
      <label>
        <input
          type="checkbox"
          aria-label="Select all that are listed"
          checked={tasks.length > 0 && tasks.length === rows.length}
          onChange={({ target }) => onSelect(new Set(target.checked ? rows.map(({ task }) => task.id) : []))}
        />
        {number(tasks.length)} selected
      </label>
      {button("STOP", "Stop", Square, (some) => applyTo(some, "STOP", "Stopped"))}
      {button("RESTART", "Restart", RotateCw, (some) => applyTo(some, "RESTART", "Restarted"))}
      {button("DELETE", "Delete", Trash2, setDoomed)}
      {doomed && (
        <Confirm
          title={`Delete ${count(doomed.length, "task")}?`}
          verb="Delete"
          pending={running === "DELETE"}
          onConfirm={() => applyTo(doomed, "DELETE", "Deleted")}
          onClose={() => setDoomed(undefined)}
        >
          They are deleted for good, with their instructions, diffs and files. What they spent stays in Usage.
        </Confirm>
      )}
    </section>
  );
}
