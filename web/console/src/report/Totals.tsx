import type { ReactNode } from "react";
import { useEvery } from "../api/every";
import { ReportTotalsDocument } from "../api/generated";
import { useUncached } from "../api/pages";
import { results } from "../checks/result";
import { Badge } from "../ui/Badge";
import { count, dollars, moment, number, short } from "../ui/format";
import { Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { changesPrompts, readReportEvery } from "./changes";
import styles from "./Report.module.css";

const counts = [
  ["failed", "FAILED", "failed"],
  ["undone", "UNDONE", "undone"],
  ["alreadyFailing", "ALREADY_FAILING", "already failing"],
  ["passed", "PASSED", "passed"],
  ["fixed", "FIXED", "fixed"],
  ["unchecked", "UNCHECKED", "not checked"],
  ["stopped", "STOPPED", "stopped"],
  ["running", "RUNNING", "running"],
] as const;

export function Totals({ since }: { since: string }): ReactNode {
  const query = useUncached(ReportTotalsDocument, { since }, { on: changesPrompts });
  useEvery(readReportEvery, query.refetch);
  if (!query.data) return <Pending query={query} />;
  const { totals } = query.data.report;
  const { unpricedExecutions, usage } = totals;
  return (
    <Section title="Totals" hint={`Since ${moment(since)}`}>
      <div className={styles.totals} aria-busy={query.stale}>
        <dl>
          <div>
            <dt className="muted">Prompts</dt>
            <dd>{number(totals.prompts)}</dd>
          </div>
          <div>
            <dt className="muted">Tokens</dt>
            <dd title={number(totals.tokenUsage)}>{short(totals.tokenUsage)}</dd>
          </div>
          <div>
            <dt className="muted">Cost</dt>
            <dd>{usage.costUsd === null ? <small>No cost reported</small> : dollars(usage.costUsd)}</dd>
          </div>
        </dl>
        {totals.prompts > 0 && (
          <p className={styles.counts}>
            {counts.map(
              ([field, result, words]) =>
                totals[field] > 0 && (
                  <Badge key={field} tone={results[result].tone} icon={results[result].icon}>
                    {number(totals[field])} {words}
                  </Badge>
                ),
            )}
          </p>
        )}
        {usage.costUsd !== null && unpricedExecutions > 0 && (
          <p className="muted">The cost leaves out {count(unpricedExecutions, "execution")} that reported none.</p>
        )}
      </div>
    </Section>
  );
}
