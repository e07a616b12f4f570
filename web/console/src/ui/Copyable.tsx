import { Check, Copy } from "lucide-react";
import { type ReactNode, type RefObject, useRef, useState } from "react";
import { Button } from "./Button";
import styles from "./Copyable.module.css";

/** Shows a command, a link or a secret, with a button that copies it. */
export function Copyable({ text }: { text: string }): ReactNode {
  const shown = useRef<HTMLElement>(null);
  return (
    <div className={styles.box}>
      <code ref={shown}>{text}</code>
      <CopyButton text={text} shown={shown} />
    </div>
  );
}

interface CopyProps {
  text: string;
  /** The element that shows the text. */
  shown: RefObject<HTMLElement | null>;
  label?: string;
}

export function CopyButton({ text, shown, label = "Copy" }: CopyProps): ReactNode {
  const [copied, setCopied] = useState(false);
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
    <Button
      variant="quiet"
      small
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : label}
      onClick={copy}
      onBlur={() => setCopied(false)}
    />
  );
}
