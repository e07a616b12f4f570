import type { ReactNode } from "react";
import styles from "./TaskPanel.module.css";

const perLine = 100;

interface Props {
  text: string;
  /** About how many lines show while it is folded. */
  lines: number;
  open: boolean;
  onToggle: (open: boolean) => void;
  children: (shown: string) => ReactNode;
}

/** Shows the start of a long text, and all of it on request. What is folded away is not rendered. */
export function Folded({ text, lines, open, onToggle, children }: Props): ReactNode {
  const whole = text.trimEnd();
  const start = whole
    .slice(0, lines * perLine)
    .split("\n", lines)
    .join("\n");
  if (start === whole) return children(whole);
  return (
    <>
      {children(open ? whole : `${start.toWellFormed()} …`)}
      <button type="button" className={styles.fold} aria-expanded={open} onClick={() => onToggle(!open)}>
        {open ? "Show less" : "Show all"}
      </button>
    </>
  );
}
