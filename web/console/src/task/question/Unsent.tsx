import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "../../ui/Button";
import type { Draft } from "../../ui/draft";
import styles from "./Question.module.css";

/** What a person had typed when a question stopped waiting, for them to copy. */
export function Unsent({ draft }: { draft: Draft<string> }): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    // Someone who is still typing must not trigger the keyboard shortcuts.
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true });
  }, []);
  return (
    <div className={styles.unsent}>
      <p className="muted" role="status">
        This question no longer waits. Here is what you had typed.
      </p>
      <textarea ref={box} readOnly aria-label="Unsent text" value={draft.value} />
      <Button small onClick={draft.clear}>
        Discard
      </Button>
    </div>
  );
}
