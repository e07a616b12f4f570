import { type ComponentProps, type ReactNode, useState } from "react";
import { Segments } from "./Field";
import { Markdown } from "./Markdown";
import styles from "./MarkdownEditor.module.css";

interface Props extends Omit<ComponentProps<"textarea">, "value" | "onChange"> {
  value: string;
  onChange: (value: string) => void;
  /** Buttons for the end of its bar. */
  actions?: ReactNode;
}

/** A text box that grows, with a preview. */
export function MarkdownEditor({ value, onChange, actions, rows = 3, ...rest }: Props): ReactNode {
  const [mode, setMode] = useState<"write" | "preview">("write");
  if (value === "" && mode === "preview") setMode("write");
  const minHeight = `calc(${rows}lh + 20px)`;
  return (
    <div className={styles.editor}>
      <textarea
        {...rest}
        hidden={mode === "preview"}
        rows={rows}
        style={{ minHeight }}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      {mode === "preview" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <section className={styles.preview} style={{ minHeight }} aria-label="Preview" tabIndex={0}>
          <Markdown text={value} />
        </section>
      )}
      <div className={styles.bar}>
        <Segments label="View" value={mode} options={{ write: "Write", preview: "Preview" }} onChange={setMode} />
        {actions}
      </div>
    </div>
  );
}
