import { lazy, memo, type ReactNode, Suspense } from "react";
import styles from "./Markdown.module.css";

const Rendered = lazy(() => import("./RenderedMarkdown"));

/** Beyond this many characters, parsing would freeze the page. */
const longest = 100_000;

/** Shows Markdown that anyone may have written. It is plain text until the renderer has loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <p className={styles.plain}>{text}</p>;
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
