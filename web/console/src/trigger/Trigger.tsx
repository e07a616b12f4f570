import { Pencil, Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { TriggerOfTaskDocument } from "../api/generated";
import { useLive } from "../api/live";
import { SecretDialog } from "../settings/SecretDialog";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import { Section } from "../ui/Page";
import { Deliveries } from "./Deliveries";
import { TriggerDialog } from "./TriggerDialog";

const few = 5;
const most = 200;

/** A task's trigger and its latest deliveries. */
export function Trigger({ taskId }: { taskId: string }): ReactNode {
  const { canAct } = useViewer();
  const [editing, setEditing] = useState(false);
  const [secret, setSecret] = useState<string | null>(null);
  const [first, setFirst] = useState(few);
  const query = useLive(
    TriggerOfTaskDocument,
    { id: taskId, first },
    { on: ({ type, taskId: about }) => about === taskId && /^(Task|ExecutionCreated)/.test(type) },
  );
  const task = (query.data ?? query.previous)?.task;
  if (!task || (!canAct && !task.trigger && task.deliveries.totalCount === 0)) return null;
  const { trigger, deliveries } = task;
  const edit = canAct && (
    <Button variant="quiet" small icon={trigger ? Pencil : Webhook} onClick={() => setEditing(true)}>
      {trigger ? "Change the trigger" : "Add a trigger"}
    </Button>
  );
  return (
    <Section title="Trigger" actions={edit}>
      {trigger && <Copyable text={trigger.url} />}
      <p className="muted">
        {trigger
          ? `A signed request to this URL starts the task, for ${trigger.events.join(", ") || "any event"}.`
          : "A URL with which a forge or another service starts this task."}
      </p>
      {deliveries.nodes.length > 0 && <Deliveries deliveries={deliveries.nodes} />}
      {first < most && deliveries.totalCount > first && (
        <Button small onClick={() => setFirst(most)}>
          Show earlier deliveries
        </Button>
      )}
      {editing && <TriggerDialog task={task} onSecret={setSecret} onClose={() => setEditing(false)} />}
      {secret && (
        <SecretDialog title="The trigger's secret" secret={secret} onClose={() => setSecret(null)}>
          <p>Give this to the sender as its webhook's secret, or have it sent as a bearer token.</p>
        </SecretDialog>
      )}
    </Section>
  );
}
