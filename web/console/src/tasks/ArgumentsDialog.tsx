import type { ReactNode } from "react";
import type { ArgumentInput, TaskActionsFieldsFragment } from "../api/generated";
import { FormDialog } from "../settings/FormDialog";
import { useDraft } from "../ui/draft";
import { memoryStore } from "../ui/draftStore";
import { Field } from "../ui/Field";

interface Props {
  task: TaskActionsFieldsFragment;
  verb: string;
  pending: boolean;
  onSubmit: (values: ArgumentInput[]) => Promise<unknown>;
  onClose: () => void;
}

/** Asks for the values of a task's parameters. They begin as those of its last run, or else as their defaults. */
export function ArgumentsDialog({ task, verb, pending, onSubmit, onClose }: Props): ReactNode {
  const draft = useDraft<[string, string][]>(`arguments ${task.id}`, [], memoryStore);
  const typed = new Map(draft.value);
  const last = task.currentExecution?.session.arguments ?? [];
  const values = task.parameters.map(({ name, default: usual }) => ({
    name,
    value: typed.get(name) ?? last.find((each) => each.name === name)?.value ?? usual ?? "",
  }));
  return (
    <FormDialog
      title={`${verb} “${task.title}”`}
      verb={verb}
      pending={pending}
      error={undefined}
      onSubmit={async () => {
        if (!(await onSubmit(values))) return;
        draft.clear();
        onClose();
      }}
      onCancel={draft.clear}
      onClose={onClose}
    >
      {values.map(({ name, value }, index) => (
        <Field key={name} label={name}>
          <textarea
            rows={1}
            required={task.parameters[index]?.default === null}
            value={value}
            onChange={({ target }) => draft.set([...typed.set(name, target.value)])}
          />
        </Field>
      ))}
    </FormDialog>
  );
}
