import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { TriggerRemoveDocument, TriggerSetDocument } from "../api/generated";
import { FormDialog } from "../settings/FormDialog";
import { Button } from "../ui/Button";
import { Field, Switch } from "../ui/Field";

interface Props {
  taskId: string;
  /** The trigger's events. It is undefined if the task has no trigger yet. */
  events: string[] | undefined;
  onSecret: (secret: string | null) => void;
  onClose: () => void;
}

export function TriggerDialog({ taskId, events, onSecret, onClose }: Props): ReactNode {
  const set = useAction(TriggerSetDocument, { inline: true });
  const remove = useAction(TriggerRemoveDocument);
  const [typed, setTyped] = useState(events?.join(", ") ?? "");
  const [newSecret, setNewSecret] = useState(false);
  async function submit(): Promise<void> {
    const saved = await set.run({ input: { taskId, events: typed.split(/[\s,]+/).filter(Boolean), newSecret } });
    if (!saved) return;
    onClose();
    onSecret(saved.setTrigger.secret);
  }
  return (
    <FormDialog title="Trigger" verb="Save" pending={set.pending} error={set.error} onSubmit={submit} onClose={onClose}>
      <Field label="Events" hint="Such as push, issues or issues.opened. Leave it empty for all.">
        <input
          autoCapitalize="none"
          spellCheck={false}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Field>
      {events && (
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
