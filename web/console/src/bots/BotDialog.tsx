import { type ReactNode, useState } from "react";
import { type BotsCreateMutation, BotsOneDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import { Buttons, Dialog } from "../ui/Dialog";
import { Pending } from "../ui/States";
import { BotForm } from "./BotForm";
import { RunnerCommand } from "./Connect";

/** Edits a bot, or without an id creates one and then shows its token. */
export function BotDialog({ botId, onClose }: { botId?: string; onClose: () => void }): ReactNode {
  const [created, setCreated] = useState<BotsCreateMutation["createBot"]>();
  if (created) {
    return (
      <Dialog key="created" staysOpen title={`${created.bot.name} is ready`} onClose={onClose}>
        {created.bot.kind === "PULL" ? (
          <>
            <RunnerCommand token={created.secret} />
            <p>A program of your own needs only the token:</p>
          </>
        ) : (
          <p>Errand will post its work to the endpoint. This is its token for the API, shown only this once:</p>
        )}
        <Copyable text={created.secret} />
        <Buttons>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </Buttons>
      </Dialog>
    );
  }
  return (
    <Dialog title={botId ? "Edit bot" : "New bot"} onClose={onClose}>
      {botId ? <Existing botId={botId} onClose={onClose} /> : <BotForm onCreated={setCreated} onClose={onClose} />}
    </Dialog>
  );
}

function Existing({ botId, onClose }: { botId: string; onClose: () => void }): ReactNode {
  const query = useLive(BotsOneDocument, { id: botId });
  if (!query.data) return <Pending query={query} />;
  return query.data.bot ? <BotForm bot={query.data.bot} onClose={onClose} /> : <p>There is no such bot.</p>;
}
