import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import type { TriggerOfTaskQuery } from "../api/generated";
import { TriggerOfTaskDocument, TriggerRemoveDocument, TriggerSetDocument } from "../api/generated";
import { FormDialog } from "../settings/FormDialog";
import { Button } from "../ui/Button";
import { Clashes } from "../ui/Clashes";
import { useDraft } from "../ui/draft";
import type { Touched } from "../ui/edit";
import { untouched, useEdit } from "../ui/edit";
import { Field, Switch } from "../ui/Field";

type Task = NonNullable<TriggerOfTaskQuery["task"]>;

const valuesOf = ({ trigger }: Task): { events: string } => ({ events: trigger?.events.join(", ") ?? "" });

interface Props {
  task: Task;
  onSecret: (secret: string | null) => void;
  onClose: () => void;
}

export function TriggerDialog({ task, onSecret, onClose }: Props): ReactNode {
  const taskId = task.id;
  const set = useAction(TriggerSetDocument, { inline: true });
  const remove = useAction(TriggerRemoveDocument);
  const draft = useDraft<Touched<{ events: string }>>(`trigger ${taskId}`, untouched);
  const reread = async () => (await readOnce(TriggerOfTaskDocument, { id: taskId, first: 0 })).task;
  const edit = useEdit({ draft, read: task, reread, valuesOf });
  const [newSecret, setNewSecret] = useState(false);
  async function send({ revision }: Task, { events }: { events: string }): Promise<unknown> {
    const saved = await set.run({
      input: { taskId, events: events.split(/[\s,]+/).filter(Boolean), newSecret, ifRevision: revision },
    });
    if (saved) onSecret(saved.setTrigger.secret);
    return saved;
  }

  return (
    <FormDialog
      title="Trigger"
      verb="Save"
      pending={edit.pending}
      error={set.error}
      onSubmit={async () => (await edit.save(send)) && onClose()}
      onCancel={draft.clear}
      onClose={onClose}
    >
      <Clashes edit={edit} />
      <Field label="Events" hint="Such as push, issues or issues.opened. Leave it empty for all.">
        <input
          autoCapitalize="none"
          spellCheck={false}
          value={edit.values.events}
          onChange={({ target }) => edit.set({ events: target.value })}
        />
      </Field>
      {task.trigger && (
        <>
          <Switch label="Replace the secret" checked={newSecret} onChange={setNewSecret} />
          <div>
            <Button
              icon={Trash2}
              pending={remove.pending}
              onClick={async () => (await remove.run({ taskId })) && onClose()}
            >
              Remove the trigger
            </Button>
          </div>
        </>
      )}
    </FormDialog>
  );
}
