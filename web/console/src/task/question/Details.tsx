import { memo, type ReactNode } from "react";
import styles from "./Details.module.css";
import { Visible } from "./Visible";

/** Deeper than this, a phone has no room to indent, and the rest is shown as JSON. */
const deepest = 4;

/** Shows all of a JSON value. A string is shown as it is, without quotes or escapes, in a box of its own. */
export const Details = memo(function Details({ value }: { value: unknown }): ReactNode {
  return (
    <div className={styles.details}>
      <Value value={value} depth={0} />
    </div>
  );
});

function Value({ value, depth }: { value: unknown; depth: number }): ReactNode {
  if (typeof value === "string" && value !== "") {
    return (
      <pre className={styles.text}>
        <Visible text={value} />
      </pre>
    );
  }
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (!Array.isArray(value)) entries.sort(([a], [b]) => Number(b === "tool") - Number(a === "tool"));
  if (entries.length === 0 || depth === deepest) {
    const json = JSON.stringify(value, null, 1);
    return (
      <pre className={styles.literal}>
        <Visible text={json} />
        {isRounded(value) && " (a browser rounds a number this long)"}
      </pre>
    );
  }
  return (
    <dl>
      {entries.map(([key, item]) => (
        <div key={key}>
          <dt>
            <Visible text={Array.isArray(value) ? `[${key}]` : key} />
          </dt>
          <dd data-lines={(typeof item === "string" && item.includes("\n")) || undefined}>
            <Value value={item} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function isRounded(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(isRounded);
}
