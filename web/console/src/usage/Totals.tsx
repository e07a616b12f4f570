import type { ReactNode } from "react";
import { dollars, number, short } from "../ui/format";
import { costOf, type Spend } from "./spend";
import styles from "./Usage.module.css";

export function Totals({ spend, days }: { spend: Spend; days: number }): ReactNode {
  const { tokens, cacheReads, cost, executions, unpriced } = spend;
  const missing = `${number(unpriced)} of ${number(executions)} ${executions === 1 ? "execution" : "executions"}`;
  const totals = [
    { label: "Tokens", value: short(tokens), exact: number(tokens), note: `${short(Math.round(tokens / days))} a day` },
    {
      label: "Cost",
      value: costOf(spend),
      note: unpriced > 0 ? `${missing} reported no price` : `${dollars(cost / days)} a day`,
      warns: unpriced > 0,
    },
    { label: "Executions", value: number(executions), note: `${short(Math.round(tokens / executions))} tokens each` },
    { label: "Cache reads", value: short(cacheReads), exact: number(cacheReads), note: "Not counted in tokens" },
  ];
  return (
    <section aria-label="Totals">
      <dl className={styles.totals}>
        {totals.map(({ label, value, exact, note, warns }) => (
          <div key={label}>
            <dt className="muted">{label}</dt>
            <dd className={styles.figure} title={exact}>
              {value}
            </dd>
            <dd className={warns ? styles.warning : "muted"}>{note}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
