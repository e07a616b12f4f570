import { RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { useAction, useKey } from "../api/action";
import { type TriggerDeliveryFragment, TriggerPayloadDocument, TriggerReplayDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Badge, LookBadge, statuses } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Buttons, Dialog } from "../ui/Dialog";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import styles from "./Trigger.module.css";

export function Deliveries({ deliveries }: { deliveries: TriggerDeliveryFragment[] }): ReactNode {
  const [openId, setOpenId] = useState<string>();
  const open = deliveries.find(({ id }) => id === openId);
  return (
    <>
      <ul className={styles.deliveries} aria-label="Deliveries">
        {deliveries.map(({ id, event, status, session, createdAt }) => (
          <li key={id}>
            <span className="truncate">{event ?? "A delivery"}</span>
            <span className="muted">
              <Time at={createdAt} />
            </span>
            {session ? (
              <Link to={`/sessions/${session.id}`} title="Its run">
                <LookBadge look={statuses[session.currentExecution?.status ?? "UPCOMING"]} />
              </Link>
            ) : (
              <Badge tone={status === "WAITING" ? "teal" : "gray"}>
                {{ WAITING: "Waiting", SKIPPED: "Skipped" }[status as string] ?? "Cancelled"}
              </Badge>
            )}
            <Button variant="quiet" small onClick={() => setOpenId(id)}>
              Payload
            </Button>
          </li>
        ))}
      </ul>
      {open && <PayloadDialog delivery={open} onClose={() => setOpenId(undefined)} />}
    </>
  );
}

interface PayloadProps {
  delivery: TriggerDeliveryFragment;
  onClose: () => void;
}

function PayloadDialog({ delivery: { id, event, status }, onClose }: PayloadProps): ReactNode {
  const { canAct } = useViewer();
  const query = useLive(TriggerPayloadDocument, { id });
  const replay = useAction(TriggerReplayDocument);
  const [key] = useKey();
  return (
    <Dialog title={event ?? "A delivery"} onClose={onClose}>
      {query.data ? (
        <textarea className={styles.payload} aria-label="Payload" readOnly value={query.data.delivery?.payload ?? ""} />
      ) : (
        <Pending query={query} />
      )}
      <Buttons>
        <Button onClick={onClose}>Done</Button>
        {canAct && status !== "WAITING" && (
          <Button
            variant="primary"
            icon={RotateCcw}
            pending={replay.pending}
            onClick={async () => (await replay.run({ id, key })) && onClose()}
          >
            Replay
          </Button>
        )}
      </Buttons>
    </Dialog>
  );
}
