import { Radio } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { messageOf } from "../api/errors";
import { BotsAllDocument, BotsCreateDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import styles from "./Bots.module.css";
import { Connect, RunnerCommand } from "./Connect";
import { readBotsEvery, refreshBots } from "./state";

/**
 * What an empty workspace shows: how to connect its first agent. It polls for the runner, so that the page updates
 * when one connects.
 */
export default function Welcome(): ReactNode {
  const { isAdmin } = useViewer();
  const [token, setToken] = useState<string>();
  const { data } = useLive(BotsAllDocument, {}, { every: readBotsEvery.awaited });
  const bot = data?.bots.find((each) => !each.archivedAt);
  return (
    <section className={styles.welcome} aria-label="Connect an agent">
      <header>
        <h2>Connect an agent</h2>
        <p>You give tasks to a bot. One command connects it to an agent on your own machine.</p>
      </header>
      {!bot && !token && isAdmin && <FirstBot onCreated={setToken} />}
      {bot && !token ? <Connect bot={bot} /> : <RunnerCommand token={token} />}
      {!bot && !isAdmin && <p className="muted">There is no bot yet. Ask an admin to create one.</p>}
      <div role="status">
        {(bot || token) && <Notice icon={Radio}>Waiting for a runner. This page moves on once one connects.</Notice>}
      </div>
    </section>
  );
}

function FirstBot({ onCreated }: { onCreated: (token: string) => void }): ReactNode {
  const [name, setName] = useState("claude");
  const { run, pending, error } = useAction(BotsCreateDocument, { inline: true });
  async function submit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    const created = await run({ input: { name } });
    if (created) onCreated(created.createBot.secret);
    refreshBots();
  }
  return (
    <form className={styles.create} onSubmit={submit}>
      <Field
        label="Bot name"
        hint="Create the bot, and its token is filled in below."
        error={error ? messageOf(error, { besideField: true }) : undefined}
      >
        <input required maxLength={500} value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <Button type="submit" variant="primary" pending={pending}>
        Create bot
      </Button>
    </form>
  );
}
