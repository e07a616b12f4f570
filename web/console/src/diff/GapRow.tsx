import { ArrowDownFromLine, ArrowUpFromLine, UnfoldVertical } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { messageOf } from "../api/errors";
import { Button } from "../ui/Button";
import { reveal } from "../ui/focus";
import { count } from "../ui/format";
import type { Shown } from "./context";
import styles from "./Lines.module.css";
import type { Row } from "./rows";

const step = 20;

/** Stands for unchanged lines that are not shown, with the buttons that show them. */
export function GapRow({
  row,
  onExpand,
}: {
  row: Extract<Row, { kind: "gap" }>;
  onExpand: (more: Shown) => Promise<boolean>;
}): ReactNode {
  const { gap, hidden, text, asked } = row;
  const isLong = hidden === undefined || hidden > step;
  const pending = asked && !asked.error;
  const common = { variant: "quiet", small: true, pending } as const;
  const box = useRef<HTMLDivElement>(null);
  async function expand(more: Shown): Promise<void> {
    if (!(await onExpand(more))) reveal(box.current);
  }
  return (
    <div ref={box} className={styles.gap}>
      {isLong && gap.index > 0 && (
        <Button
          data-repeats
          {...common}
          icon={ArrowDownFromLine}
          label={`Show the next ${step} lines`}
          onClick={() => expand({ top: step, bottom: 0 })}
        />
      )}
      {isLong && gap.size !== undefined && (
        <Button
          data-repeats
          {...common}
          icon={ArrowUpFromLine}
          label={`Show the previous ${step} lines`}
          onClick={() => expand({ top: 0, bottom: step })}
        />
      )}
      <Button
        data-repeats
        {...common}
        icon={UnfoldVertical}
        onClick={() => expand({ top: Number.POSITIVE_INFINITY, bottom: 0 })}
      >
        {hidden === undefined ? "Show the rest" : `Show ${count(hidden, "line")}`}
      </Button>
      <code className="truncate">{text}</code>
      {asked && !pending && <p role="alert">{messageOf(asked.error, { besideField: true })}</p>}
    </div>
  );
}
