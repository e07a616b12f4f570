import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { Button } from "../ui/Button";
import { count, number, short } from "../ui/format";
import { Section } from "../ui/Page";
import { Stack } from "./Stack";
import { costOf, describe, type Measure, type Row, spendOf } from "./spend";
import styles from "./Usage.module.css";

const atFirst = 8;
const eachTime = 50;

/** Bars for the rows of a report, the biggest first. Each links to the URL that has its key `under` a prefix. */
export function Ranking({
  title,
  rows,
  measure,
  under,
}: {
  title: string;
  rows: Row[];
  measure: Measure;
  under: string;
}): ReactNode {
  const [limit, setLimit] = useState(atFirst);
  const ranked = rows
    .map((row) => ({ id: row.key, label: row.label, spend: spendOf([row]) }))
    .sort((a, b) => b.spend[measure] - a.spend[measure] || b.spend.tokens - a.spend.tokens);
  const most = ranked[0]?.spend[measure] || 1;
  const hidden = ranked.length - limit;
  return (
    <Section title={title}>
      <ol className={styles.ranking}>
        {ranked.slice(0, limit).map(({ id, label, spend }) => (
          <li key={id}>
            <Link to={under + encodeURIComponent(id)} title={`${label}: ${describe(spend)}`}>
              <span className="truncate">{label}</span>
              <span className="muted">{count(spend.executions, "execution")}</span>
              <span className={styles.amount}>
                {measure === "cost" ? costOf(spend) : short(spend.tokens)}
                {measure === "tokens" && <span className="unseen"> tokens</span>}
              </span>
              <span className={styles.track}>
                <span style={{ width: `${(100 * spend[measure]) / most}%` }}>
                  <Stack spend={spend} measure={measure} />
                </span>
              </span>
            </Link>
          </li>
        ))}
      </ol>
      {hidden > 0 && (
        <Button variant="quiet" onClick={() => setLimit(limit + eachTime)}>
          Show {hidden > eachTime ? `${eachTime} of ${number(hidden)}` : hidden} more
        </Button>
      )}
    </Section>
  );
}
