import { CalendarCheck, CalendarOff, Ellipsis, Pause, Pencil, Play, RotateCw, Square, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction, useKey } from "../api/action";
import {
  type ArgumentInput,
  type TaskAction,
  TaskActionDeleteDocument,
  TaskActionPauseDocument,
  TaskActionRestartDocument,
  TaskActionResumeDocument,
  TaskActionScheduleDocument,
  TaskActionStartDocument,
  TaskActionStopDocument,
  type TaskActionsFieldsFragment,
} from "../api/generated";
import { RetryOrSkip } from "../sessions/RetryOrSkip";
import { Button, ButtonLink } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Menu, MenuItem } from "../ui/Menu";
import { toast } from "../ui/Toasts";
import { ArgumentsDialog } from "./ArgumentsDialog";
import { catchFocus } from "./focus";
import styles from "./TaskActions.module.css";

interface Props {
  task: TaskActionsFieldsFragment;
  onDeleted?: () => void;
}

/** The buttons for what the viewer may do to a task now. */
export function TaskActions({ task, onDeleted }: Props): ReactNode {
  if (!useViewer().canAct) return null;
  const run = task.currentExecution;
  return (
    <div className={styles.actions}>
      {run && may(task, "RESTART") && <RetryOrSkip session={run.session} executionId={run.id} onDone={catchFocus} />}
      <Control task={task} />
      {may(task, "STOP") && <Stop task={task} />}
      {may(task, "EDIT") && (
        <ButtonLink small variant="quiet" icon={Pencil} label="Edit" to={`/tasks/${task.id}/edit`} />
      )}
      {(may(task, "DELETE") || task.schedule) && <More task={task} onDeleted={onDeleted} />}
    </div>
  );
}

const may = (task: Props["task"], action: TaskAction): boolean => task.allowedActions.includes(action);

/** Start, Pause, Resume and Restart are one button, so that it keeps the focus as the status changes. */
function Control({ task }: Props): ReactNode {
  const start = useAction(TaskActionStartDocument);
  const pause = useAction(TaskActionPauseDocument);
  const resume = useAction(TaskActionResumeDocument);
  const restart = useAction(TaskActionRestartDocument);
  const { id } = task;
  const executionId = task.currentExecution?.id;
  // The idempotency key is for the run after this execution: a repeated click starts nothing more, but a click after
  // that run does.
  const key = `${useKey()[0]} ${id} ${executionId ?? "first"}`;
  const [asksForValues, setAsksForValues] = useState(false);

  async function launch(values?: ArgumentInput[]): Promise<unknown> {
    if (!values && task.parameters.length > 0) return setAsksForValues(true);
    if (may(task, "START")) return start.run({ id, key, values });
    const restarted = (await restart.run({ id, key, values }))?.restartTask;
    if (restarted?.notices.length) toast(restarted.notices.join(" "));
    return restarted;
  }

  const controls = [
    { action: "START", words: "Start", icon: Play, run: () => launch() },
    { action: "PAUSE", words: "Pause", icon: Pause, run: () => pause.run({ id, executionId }) },
    { action: "RESUME", words: "Resume", icon: Play, run: () => resume.run({ id }) },
    { action: "RESTART", words: "Restart", icon: RotateCw, run: () => launch() },
  ] as const;
  const control = controls.find(({ action }) => may(task, action));
  if (!control) return null;
  const pending = [start, pause, resume, restart].some((each) => each.pending);
  return (
    <>
      <Button small icon={control.icon} pending={pending} onClick={control.run}>
        {control.words}
      </Button>
      {asksForValues && (
        <ArgumentsDialog
          task={task}
          verb={may(task, "START") ? "Start" : "Restart"}
          pending={pending}
          onSubmit={launch}
          onClose={() => setAsksForValues(false)}
        />
      )}
    </>
  );
}

function Stop({ task }: Props): ReactNode {
  const { run, pending } = useAction(TaskActionStopDocument);
  async function stop(keepSchedule: boolean): Promise<void> {
    if (await run({ id: task.id, executionId: task.currentExecution?.id, keepSchedule })) catchFocus();
  }
  const asks = task.schedule?.enabled;
  const button = (
    <Button small icon={Square} pending={pending} onClick={asks ? undefined : () => stop(true)}>
      Stop
    </Button>
  );
  if (!asks) return button;
  return (
    <Menu trigger={button}>
      <MenuItem icon={Square} onClick={() => stop(true)}>
        Stop this run
      </MenuItem>
      <MenuItem icon={CalendarOff} onClick={() => stop(false)}>
        Stop and turn the schedule off
      </MenuItem>
    </Menu>
  );
}

function More({ task, onDeleted }: Props): ReactNode {
  const schedule = useAction(TaskActionScheduleDocument);
  const deletion = useAction(TaskActionDeleteDocument);
  const [confirming, setConfirming] = useState(false);
  const enabled = task.schedule?.enabled;
  async function remove(): Promise<unknown> {
    const deleted = await deletion.run({ id: task.id });
    if (deleted) {
      onDeleted?.();
      catchFocus();
    }
    return deleted;
  }
  return (
    <>
      <Menu trigger={<Button small variant="quiet" icon={Ellipsis} label="More actions" />}>
        {task.schedule && (
          <MenuItem
            icon={enabled ? CalendarOff : CalendarCheck}
            onClick={() => schedule.run({ id: task.id, enabled: !enabled })}
          >
            Turn the schedule {enabled ? "off" : "on"}
          </MenuItem>
        )}
        {may(task, "DELETE") && (
          <MenuItem icon={Trash2} danger onClick={() => setConfirming(true)}>
            Delete
          </MenuItem>
        )}
      </Menu>
      {confirming && (
        <Confirm
          title="Delete this task?"
          verb="Delete"
          pending={deletion.pending}
          onConfirm={remove}
          onClose={() => setConfirming(false)}
        >
          “{task.title}” is deleted for good, with its instructions, sessions, diffs and files. What it spent stays in
          Usage.
        </Confirm>
      )}
    </>
  );
}
