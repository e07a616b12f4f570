import { Ellipsis, Pencil, Send, Trash2, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import {
  SettingsDeleteWebhookDocument,
  SettingsTestWebhookDocument,
  type SettingsWebhookFragment,
} from "../api/generated";
import { Badge, Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Menu, MenuItem } from "../ui/Menu";
import { Time } from "../ui/Time";
import { toast } from "../ui/Toasts";
import { labelOf } from "./events";
import styles from "./Settings.module.css";
import { formats } from "./WebhookDialog";

function summaryOf(types: string[]): string {
  if (types.length === 0) return "All events";
  return types.length > 3 ? `${types.length} kinds of event` : types.map(labelOf).join(", ");
}

export function WebhookRow({
  webhook,
  onEdit,
  onDeleted,
}: {
  webhook: SettingsWebhookFragment;
  onEdit: () => void;
  onDeleted: () => Promise<void>;
}): ReactNode {
  const { id, url, format, types, digest, lastDeliveredAt, lastError, lastMissedAt, lastMissed } = webhook;
  const test = useAction(SettingsTestWebhookDocument);
  const remove = useAction(SettingsDeleteWebhookDocument);
  const [deleting, setDeleting] = useState(false);

  async function sendTest(): Promise<void> {
    const tested = await test.run({ id });
    if (!tested) return;
    if (tested.testWebhook.webhook.lastError) toast("The test was not delivered.", "error");
    else toast("The test was delivered.");
  }

  async function confirmDelete(): Promise<boolean> {
    const deleted = await remove.run({ id });
    void onDeleted();
    return Boolean(deleted);
  }

  return (
    <li className={styles.webhook}>
      <div>
        <p className={styles.title}>
          <span className="truncate" title={url}>
            {url}
          </span>
          <Badge>{formats[format].label}</Badge>
        </p>
        <p className={styles.facts}>
          <span title={types.map(labelOf).join(", ")}>{summaryOf(types)}</span>
          {webhook.person && <span>Its buttons answer for {webhook.person.name}</span>}
          {digest && (
            <span>
              Daily report at {digest.time}, {digest.timezone.replaceAll("_", " ")}
            </span>
          )}
          <span>
            {lastDeliveredAt ? (
              <>
                Last delivered <Time at={lastDeliveredAt} />
              </>
            ) : (
              "Nothing delivered yet"
            )}
          </span>
        </p>
      </div>
      <Button small icon={Send} pending={test.pending} onClick={sendTest}>
        Send a test
      </Button>
      <Menu trigger={<Button variant="quiet" small icon={Ellipsis} label={`Actions for ${url}`} />}>
        <MenuItem icon={Pencil} onClick={onEdit}>
          Edit
        </MenuItem>
        <MenuItem icon={Trash2} danger onClick={() => setDeleting(true)}>
          Delete
        </MenuItem>
      </Menu>
      {lastError && (
        <div className={styles.below}>
          <Notice tone="red" icon={TriangleAlert}>
            The last delivery failed: {lastError}
          </Notice>
        </div>
      )}
      {lastMissedAt && (
        <div className={styles.below}>
          <Notice tone="amber" icon={TriangleAlert}>
            Last passed over an event <Time at={lastMissedAt} />: {lastMissed}
          </Notice>
        </div>
      )}
      {deleting && (
        <Confirm
          title="Delete this webhook?"
          verb="Delete"
          pending={remove.pending}
          onConfirm={confirmDelete}
          onClose={() => setDeleting(false)}
        >
          Nothing more is posted to <strong>{url}</strong>, not even the events that still wait.
        </Confirm>
      )}
    </li>
  );
}
