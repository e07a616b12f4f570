import { Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Notice } from "../ui/Badge";
import { Rows, Section } from "../ui/Page";
import { Time } from "../ui/Time";
import styles from "./Bots.module.css";
import { Connect } from "./Connect";
import type { Bot } from "./state";

/** Where a bot's work goes: its runners and how to connect one, or its endpoint. */
export function Runners({ bot }: { bot: Bot }): ReactNode {
  if (bot.endpoint) return <Endpoint endpoint={bot.endpoint} />;
  return (
    <>
      <Section title="Runners" hint="Each runs this bot's work on one machine.">
        {bot.runners.length === 0 ? (
          <Notice icon={Unplug}>No runner is online.</Notice>
        ) : (
          <Rows label="Runners">
            {bot.runners.map((runner) => (
              <li key={runner.id}>
                <div>
                  <p className={`${styles.name} truncate`}>{runner.name}</p>
                  <p className={`${styles.value} muted`}>
                    {runner.projects.length > 0 ? `Offers ${runner.projects.join(", ")}` : "Offers no project"}
                  </p>
                </div>
                <span className="muted">
                  Seen <Time at={runner.lastSeenAt} />
                </span>
                <Badge title="Its agent">{runner.agent}</Badge>
              </li>
            ))}
          </Rows>
        )}
      </Section>
      {!bot.archivedAt && (
        <Section title="Connect a runner">
          <Connect bot={bot} />
        </Section>
      )}
    </>
  );
}

function Endpoint({ endpoint }: { endpoint: NonNullable<Bot["endpoint"]> }): ReactNode {
  return (
    <Section title="Endpoint" hint="Errand posts this bot's work here. The URL's query and the secret stay hidden.">
      <Rows label="Endpoint">
        <li>
          <span className="muted">URL</span>
          <code className={styles.value}>{endpoint.url}</code>
        </li>
        {endpoint.agentId && (
          <li>
            <span className="muted">Agent ID</span>
            <code className={styles.value}>{endpoint.agentId}</code>
          </li>
        )}
      </Rows>
    </Section>
  );
}
