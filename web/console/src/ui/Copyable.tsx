import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./Button";
import styles from "./Copyable.module.css";

/** Shows a command, a link or a secret, with a button that copies it. */
export function Copyable({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  const shown = useRef<HTMLElement>(null);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      setCopied(document.execCommand("copy"));
    }
  }
  return (
    <div className={styles.box}>
      <code ref={shown}>{text}</code>
      <Button
        variant="quiet"
        small
        icon={copied ? Check : Copy}
        label={copied ? "Copied" : "Copy"}
        onClick={copy}
        onBlur={() => setCopied(false)}
      />
    </div>
  );
}
