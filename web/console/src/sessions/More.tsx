import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { messageOf } from "../api/errors";
import { Button } from "../ui/Button";
import styles from "./More.module.css";
import type { Pages } from "./pages";

/** Ends a paged list, and reads its next page as it comes into view. */
export function More({ pages }: { pages: Pages<unknown, unknown> }): ReactNode {
  const end = useRef<HTMLDivElement>(null);
  const more = useEffectEvent(() => pages.more?.());
  const { error, nodes } = pages;
  useEffect(() => {
    if (!end.current || error || nodes.length === 0) return;
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && more());
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [error, nodes]);
  if (!pages.more) return null;
  return (
    <div ref={end} className={styles.more}>
      {Boolean(error) && <p role="alert">{messageOf(error)}</p>}
      <Button small onClick={pages.more}>
        Show more
      </Button>
    </div>
  );
}
