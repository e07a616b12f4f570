import { type ComponentType, lazy, memo, type ReactNode, Suspense } from "react";
import styles from "./Markdown.module.css";

function Plain({ text }: { text: string }): ReactNode {
  return <p className={styles.plain}>{text}</p>;
}

const Rendered = lazy<ComponentType<{ text: string }>>(() =>
  import("./RenderedMarkdown").catch(() => ({ default: Plain })),
);

/** Beyond this many characters, parsing would freeze the page. */
const longest = 100_000;

/** Shows Markdown that anyone may have written. It is plain text unless the renderer has loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <Plain text={text} />;
  return (
    <div className={styles.prose}>
      {text.length > longest ? (
        plain
      ) : (
        <Suspense fallback={plain}>
          <Rendered text={text} />
        </Suspense>
      )}
    </div>
  );
});
