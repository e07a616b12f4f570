import { CircleCheck } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useAddress } from "../ui/address";
import { Notice } from "../ui/Badge";
import { FormError } from "../ui/Field";
import { number } from "../ui/format";
import { Page } from "../ui/Page";
import { Pending } from "../ui/States";
import { AttentionList } from "./AttentionList";
import { type Item, useAttention } from "./attention";
import { Prompts } from "./Prompts";
import { defaultPeriod, periodOf } from "./period";
import styles from "./Report.module.css";
import { Totals } from "./Totals";

/** What needs a person, and then how each prompt of a period went. */
export default function ReportPage(): ReactNode {
  const { params, replace } = useAddress();
  const asked = params.get("since") ?? defaultPeriod;
  // The start stays put while the page is open, so that prompts do not leave the list as it is read.
  const { name, since, choices } = useMemo(() => periodOf(asked, Date.now()), [asked]);
  const attention = useAttention(since);
  const { items } = attention;
  const period = (
    <select aria-label="Period" value={name} onChange={({ target }) => replace({ since: target.value })}>
      {Object.entries(choices).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <Page title="Report" actions={period}>
      {items ? (
        <>
          <section className={styles.needs} aria-label="Needs you">
            <h2>Needs you {items.length > 0 && <span className="muted">{describeCounts(items)}</span>}</h2>
            <FormError error={attention.error} />
            {items.length === 0 && (
              <Notice tone="green" icon={CircleCheck}>
                Nothing needs you.
              </Notice>
            )}
            <AttentionList items={items} isCompact />
          </section>
          <Totals since={since} />
          <Prompts since={since} />
        </>
      ) : (
        <Pending query={attention} />
      )}
    </Page>
  );
}

/** Counts work to review apart, as the inbox's badge does. */
function describeCounts(items: Item[]): string {
  const reviews = items.filter(({ kind }) => kind === "REVIEW").length;
  const others = items.length - reviews;
  return [others > 0 && number(others), reviews > 0 && `${number(reviews)} to review`].filter(Boolean).join(", and ");
}
