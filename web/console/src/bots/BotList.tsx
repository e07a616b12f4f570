import { Bot as BotIcon, Hourglass, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { BotsAllDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { count } from "../ui/format";
import { Rows, Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { BotActions } from "./BotActions";
import { BotBadge } from "./BotBadge";
import { BotDialog } from "./BotDialog";
import styles from "./Bots.module.css";
import { type Bot, readBotsEvery } from "./state";

/** The workspace's bots as sections of a page, with their own headings. */
export function BotList(): ReactNode {
  const { isAdmin } = useViewer();
  const [creating, setCreating] = useState(false);
  const query = useLive(BotsAllDocument, {}, { every: readBotsEvery.list });
  const active = query.data?.bots.filter((bot) => !bot.archivedAt);
  const archived = query.data?.bots.filter((bot) => bot.archivedAt) ?? [];
  const create = isAdmin && (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New bot
    </Button>
  );
  return (
    <>
      <Section title="Active bots" hint="Each hands its tasks to an agent." actions={create}>
        {!active && <Pending query={query} />}
        {active?.length === 0 && (
          <Empty icon={BotIcon} title="There are no bots yet">
            {isAdmin ? "Create one to get the command that connects an agent." : "An admin can create one."}
          </Empty>
        )}
        {active && active.length > 0 && <BotRows label="Bots" bots={active} />}
      </Section>
      {archived.length > 0 && (
        <Section title="Archived" hint="They take no more work. Their history stays.">
          <BotRows label="Archived bots" bots={archived} />
        </Section>
      )}
      {creating && <BotDialog onClose={() => setCreating(false)} />}
    </>
  );
}

function BotRows({ label, bots }: { label: string; bots: Bot[] }): ReactNode {
  return (
    <Rows label={label}>
      {bots.map((bot) => (
        <li key={bot.id}>
          <div>
            <div className={styles.title}>
              <Link to={`/bots/${bot.id}`} className={`${styles.name} truncate`}>
                {bot.name}
              </Link>
              <BotBadge bot={bot} />
              {bot.heldUntil && !bot.archivedAt && (
                <Badge tone="amber" icon={Hourglass}>
                  Quota spent until <Time at={bot.heldUntil} />
                </Badge>
              )}
            </div>
            <p className="muted truncate">{describe(bot)}</p>
          </div>
          <BotActions bot={bot} />
        </li>
      ))}
    </Rows>
  );
}

function describe({ endpoint, runners, maxConcurrency }: Bot): string {
  const source = endpoint?.url ?? (runners.length > 0 ? `Pull · ${count(runners.length, "runner")}` : "Pull");
  return `${source} · ${count(maxConcurrency, "task")} at once`;
}
