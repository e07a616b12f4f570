import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { messageOf } from "../api/errors";
import type { Pages } from "../api/pages";
import { Button } from "./Button";
import styles from "./More.module.css";

interface Props {
  pages: Pages<unknown, unknown>;
  label?: string;
  /** Whether to read the next page as this comes into view. */
  eager?: boolean;
}

/** The end of a paged list: the error if loading failed, or a way to load more. */
export function More({ pages: { error, nodes, more, refetch }, label = "Show more", eager }: Props): ReactNode {
  const end = useRef<HTMLDivElement>(null);
  const [pending, setPending] = useState(false);
  async function read(): Promise<void> {
    setPending(true);
    await (more && !error ? more : refetch)().catch(() => {}); // The list holds its own error.
    setPending(false);
  }
  const onSeen = useEffectEvent(() => more?.());
  useEffect(() => {
    if (!eager || !end.current || error || nodes.length === 0) return;
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && onSeen());
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [eager, error, nodes]);
  if (!error && !more) return null;
  return (
    <div ref={end} className={styles.more}>
      {Boolean(error) && <p role="alert">{messageOf(error)}</p>}
      <Button small pending={pending} onClick={read}>
        {error ? "Try again" : label}
      </Button>
    </div>
  );
}
