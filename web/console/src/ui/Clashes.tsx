import { GitMerge } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { labelOfField } from "../api/fields";
import { Notice } from "./Badge";
import { Button } from "./Button";
import styles from "./Clashes.module.css";
import type { RecordEdit } from "./edit";

interface Props<Values> {
  edit: Omit<RecordEdit<unknown, Values>, "save">;
  /** Words a field's value. Text, numbers and switches need no help. */
  describe?: { [Field in keyof Values]?: (value: Values[Field]) => string };
  /** The form's own names for fields, where they differ from the usual ones. */
  labels?: { [Field in keyof Values]?: string };
}

const plainly = (value: unknown): string => (typeof value === "boolean" ? (value ? "On" : "Off") : String(value ?? ""));

/** Shows each field that somebody else has saved while the person was editing it, and asks which value to keep. */
export function Clashes<Values>({ edit, describe, labels }: Props<Values>): ReactNode {
  const box = useRef<HTMLElement>(null);
  const wasSaving = useRef(false);
  useEffect(() => {
    if (wasSaving.current && !edit.pending) box.current?.focus(); // This is why nothing was saved.
    wasSaving.current = edit.pending;
  }, [edit.pending]);
  if (edit.clashes.length === 0) return null;
  return (
    <section ref={box} className={styles.clashes} aria-label="Clashing edits" tabIndex={-1}>
      {edit.clashes.map((field) => (
        <div key={String(field)} role="alert">
          <Notice tone="amber" icon={GitMerge}>
            <p>
              <strong>{labels?.[field] ?? labelOfField(String(field))}</strong> was changed elsewhere while you were
              editing. It is now:
            </p>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
            <blockquote tabIndex={0}>{(describe?.[field] ?? plainly)(edit.saved[field]) || "Empty"}</blockquote>
            <div className={styles.buttons}>
              <Button small onClick={() => edit.settle(field, "mine")}>
                Keep mine
              </Button>
              <Button small onClick={() => edit.settle(field, "theirs")}>
                Take theirs
              </Button>
            </div>
          </Notice>
        </div>
      ))}
    </section>
  );
}
