import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction, useKey } from "../api/action";
import { BotsCreateTokenDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import styles from "./Bots.module.css";

/** The command that starts a runner. Without a token, it shows a placeholder. */
export function RunnerCommand({ token }: { token?: string }): ReactNode {
  const environment = `ERRAND_URL=${location.origin} ERRAND_TOKEN=${token ?? "BOT_TOKEN"}`;
  return (
    <div className={styles.stack}>
      <p>Run this in your project's folder, with Claude Code installed and logged in:</p>
      <Copyable text={`${environment} errand runner --agent claude --project .`} />
      <p className="muted">
        {token ? "The token is shown only this once." : "Put a token of the bot in place of BOT_TOKEN."} For other
        agents, see <code className={styles.flag}>errand runner --help</code>.
      </p>
    </div>
  );
}

/** The command for a bot that exists, which an admin completes with a new token. */
export function Connect({ bot }: { bot: { id: string; name: string } }): ReactNode {
  const { isAdmin } = useViewer();
  const [token, setToken] = useState<string>();
  const { run, pending } = useAction(BotsCreateTokenDocument);
  const [key] = useKey();
  const create = async (): Promise<void> =>
    setToken((await run({ botId: bot.id, key: `${key} ${bot.id}` }))?.createToken.secret);
  return (
    <div className={styles.stack}>
      <RunnerCommand token={token} />
      {!isAdmin && <p className="muted">An admin can give you a token of {bot.name}.</p>}
      {isAdmin && !token && (
        <div className={styles.line}>
          <Button icon={KeyRound} pending={pending} onClick={create}>
            Fill in a new token
          </Button>
          <span className="muted truncate">for {bot.name}</span>
        </div>
      )}
    </div>
  );
}
