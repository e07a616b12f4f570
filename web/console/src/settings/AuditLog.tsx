import type { ReactNode } from "react";
import { useEvery } from "../api/every";
import { SettingsAuditLogDocument } from "../api/generated";
import { usePages } from "../api/pages";
import { More } from "../ui/More";
import { Rows, Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { every } from "./reread";
import styles from "./Settings.module.css";

export function AuditLog(): ReactNode {
  const pages = usePages(SettingsAuditLogDocument, {}, (data) => data.auditLog);
  useEvery(every, pages.refetch);
  if (!pages.data) return <Pending query={pages} />;
  return (
    <Section title="Audit log" hint="Each change to members, tokens, bots, rules and webhooks. It is kept for good.">
      {pages.nodes.length === 0 ? (
        <p className={styles.none}>Nothing has been changed yet.</p>
      ) : (
        <Rows label="Audit log">
          {pages.nodes.map(({ id, at, actor, description }, index) => (
            <li key={id}>
              <div>
                {/* The page may have no control that a keyboard could scroll it from. */}
                <p className={styles.entry} tabIndex={index === 0 ? 0 : undefined}>
                  {description}
                </p>
                <p className={styles.facts}>
                  <span title={actor.email}>{actor.name}</span>
                  <Time at={at} />
                </p>
              </div>
            </li>
          ))}
        </Rows>
      )}
      <More pages={pages} label="Show earlier changes" />
    </Section>
  );
}
