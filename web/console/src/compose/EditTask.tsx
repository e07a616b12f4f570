import { Hand, History, Info } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { readOnce } from "../api/client";
import type { ComposeTaskFragment } from "../api/generated";
import { ComposeSavedDocument } from "../api/generated";
import { Conflict } from "../documents/Conflict";
import { conflicts, type Edit, hasMarkers, markersLeft, typed } from "../documents/edit";
import { Notice } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { Clashes } from "../ui/Clashes";
import { useDraft } from "../ui/draft";
import type { Touched } from "../ui/edit";
import { useEdit } from "../ui/edit";
import { toast } from "../ui/Toasts";
import { useSave } from "./save";
import { TaskForm } from "./TaskForm";
import type { Length } from "./values";
import { type Bots, settingsOf, type Values, valuesOf } from "./values";

interface Unsaved extends Touched<Values> {
  /** The instructions have versions of their own, and can be merged. */
  edit?: Edit;
}

const spell = ({ amount, unit }: Length): string => amount && `${amount} ${unit}`;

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
  const [hasMarkersLeft, setHasMarkersLeft] = useState(false);
  const reread = async () => (await readOnce(ComposeSavedDocument, { id: task.id })).task;
  const fields = useEdit({ draft, read: task, reread, valuesOf, meaning: settingsOf });
  const { edit } = draft.value;
  const latest = task.document.currentVersion;
  const values = { ...fields.values, instructions: edit?.content ?? latest.content };
  const mayEdit = task.allowedActions.includes("EDIT");
  const nameOfBot = (id: string): string => bots.find((bot) => bot.id === id)?.name ?? id;

  function change({ instructions, ...changed }: Partial<Values>): void {
    if (instructions === undefined) {
      fields.set(changed);
      return;
    }
    setHasMarkersLeft(false);
    draft.set({
      ...draft.value,
      edit: instructions === latest.content ? undefined : typed(edit, latest, instructions),
    });
  }

  async function submit(): Promise<void> {
    if (conflict.current) return conflict.current.focus();
    if (edit && hasMarkers(edit)) return setHasMarkersLeft(true);
    const done = await fields.save((fresh, merged) =>
      save.run(
        fresh,
        { ...merged, instructions: edit?.content ?? merged.instructions },
        edit?.baseVersion ?? latest.version,
      ),
    );
    if (!done) return void refetch().catch(() => {}); // The event about a newer version may not have come yet.
    toast("Saved.");
    go(`/tasks/${task.id}`, { replace: true });
  }

  const clashes = (
    <Clashes
      edit={fields}
      labels={{ plan: "Schedule", prompts: "Prompts to queue", unanswered: "Wait for an answer" }}
      describe={{
        prompts: (prompts) => prompts.map(({ text }, index) => `${index + 1}. ${text}`).join("\n"),
        plan: () => task.schedule?.description ?? "None",
        checks: ({ choice, names }) => (choice === "SOME" ? names.join(", ") : choice.toLowerCase()),
        timeout: spell,
        unanswered: spell,
        botId: nameOfBot,
        reviewerId: nameOfBot,
      }}
    />
  );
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
      error={hasMarkersLeft ? markersLeft : save.error}
      pending={fields.pending}
      notice={
        <>
          {notice}
          {clashes}
        </>
      }
      conflict={
        edit &&
        conflicts(edit, latest) && (
          <Conflict
            ref={conflict}
            documentId={task.document.id}
            edit={edit}
            latest={latest}
            onResolve={(resolved) => draft.set({ ...draft.value, edit: resolved })}
          />
        )
      }
      onChange={change}
      onSubmit={submit}
      onDiscard={draft.edited ? draft.clear : undefined}
    >
      <Button type="submit" variant="primary" disabled={!mayEdit} pending={fields.pending}>
        Save
      </Button>
    </TaskForm>
  );
}
