import { Archive, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { BotsArchiveDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { BotDialog } from "./BotDialog";
import styles from "./Bots.module.css";
import type { Bot } from "./state";

/** Edit and Archive, for an admin. */
export function BotActions({ bot }: { bot: Bot }): ReactNode {
  const { isAdmin } = useViewer();
  const [dialog, setDialog] = useState<"edit" | "archive">();
  const archive = useAction(BotsArchiveDocument);
  const close = (): void => setDialog(undefined);
  if (!isAdmin || bot.archivedAt) return null;
  return (
    <div className={styles.buttons}>
      <Button variant="quiet" icon={Pencil} label={`Edit ${bot.name}`} onClick={() => setDialog("edit")} />
      <Button variant="quiet" icon={Archive} label={`Archive ${bot.name}`} onClick={() => setDialog("archive")} />
      {dialog === "edit" && <BotDialog botId={bot.id} onClose={close} />}
      {dialog === "archive" && (
        <Confirm
          title={`Archive ${bot.name}?`}
          verb="Archive"
          pending={archive.pending}
          onConfirm={() => archive.run({ id: bot.id })}
          onClose={close}
        >
          Its work and schedules stop and its tokens end, for good. Its history stays.
        </Confirm>
      )}
    </div>
  );
}
