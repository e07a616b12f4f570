import { Hand, History, Info } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Link, useLocation } from "wouter";
import type { ComposeTaskFragment } from "../api/generated";
import { Conflict } from "../documents/Conflict";
import { conflicts, type Edit, typed } from "../documents/edit";
import { Notice } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { toast } from "../ui/Toasts";
import { useSave } from "./save";
import { TaskForm } from "./TaskForm";
import { type Bots, differences, type Values, valuesOf } from "./values";

/** Only the fields that were edited, so that the rest of the form follows other people's edits. */
interface Unsaved {
  touched: Partial<Values>;
  edit?: Edit;
}

export function EditTask({
  task,
  bots,
  refetch,
}: {
  task: ComposeTaskFragment;
  bots: Bots;
  refetch: () => Promise<unknown>;
}): ReactNode {
  const [, go] = useLocation();
  const draft = useDraft<Unsaved>(`task form ${task.id}`, { touched: {} });
  const save = useSave();
  const conflict = useRef<HTMLElement>(null);
  const { touched, edit } = draft.value;
  const latest = task.document.currentVersion;
  const saved = valuesOf(task);
  const values = { ...saved, ...touched, instructions: edit?.content ?? latest.content };
  const mayEdit = task.allowedActions.includes("EDIT");

  function change({ instructions, ...changed }: Partial<Values>): void {
    const next = instructions === undefined ? edit : typed(edit, latest, instructions);
    draft.set({
      touched: differences(saved, { ...touched, ...changed }),
      edit: next?.content === latest.content ? undefined : next,
    });
  }

  async function submit(): Promise<void> {
    if (conflict.current) return conflict.current.focus();
    const done = await save.run(task, values, edit?.baseVersion ?? latest.version);
    if (!done) return void refetch().catch(() => {}); // The event about a newer version may not have come yet.
    draft.clear();
    toast("Saved.");
    go(`/tasks/${task.id}`, { replace: true });
  }

  const history = (
    <ButtonLink small icon={History} to={`/documents/${task.document.id}`}>
      History
    </ButtonLink>
  );
  const notice = (
    <Notice tone={mayEdit ? "gray" : "amber"} icon={mayEdit ? Info : Hand} action={history}>
      {mayEdit ? (
        "Edits apply to the next run. The schedule, the attempts and how it lands apply at once."
      ) : (
        <p>
          This task waits for an answer. <Link to={`/tasks/${task.id}`}>Answer or stop it</Link>, and then save. Your
          draft is kept.
        </p>
      )}
    </Notice>
  );

  return (
    <TaskForm
      label="Edit task"
      bots={bots}
      values={values}
      savedSchedule={task.schedule}
      error={save.error}
      pending={save.pending}
      notice={notice}
      conflict={
        edit &&
        conflicts(edit, latest) && (
          <Conflict
            ref={conflict}
            documentId={task.document.id}
            edit={edit}
            latest={latest}
            onResolve={(resolved) => draft.set({ touched, edit: resolved })}
          />
        )
      }
      onChange={change}
      onSubmit={submit}
      onDiscard={draft.edited ? draft.clear : undefined}
    >
      <Button type="submit" variant="primary" disabled={!mayEdit} pending={save.pending}>
        Save
      </Button>
    </TaskForm>
  );
}
