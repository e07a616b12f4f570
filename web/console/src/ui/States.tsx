import { CloudOff, LoaderCircle, LogIn, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode, useEffect, useState } from "react";
import { codeOf, messageOf } from "../api/errors";
import { Button } from "./Button";
import { isMissingChunk, reloadIfReachable, reloadWhenBack } from "./recover";
import styles from "./States.module.css";

/** An empty state: says that there is nothing to show, and how to add something. */
export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={styles.state}>
      <span className={styles.icon}>
        <Icon />
      </span>
      <p className={styles.title}>{title}</p>
      {children && <div className={styles.words}>{children}</div>}
      {action}
    </div>
  );
}

/** Fades in after a moment, so that a quick load does not flicker. */
export function Loading({ label = "Loading" }: { label?: string }): ReactNode {
  return (
    <div className={`${styles.state} ${styles.late}`} role="status" aria-busy>
      <LoaderCircle className="spin" />
      {label}…
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry: () => Promise<unknown> | undefined }): ReactNode {
  if (codeOf(error) === "UNAUTHENTICATED") {
    // Any page asks for a sign-in when it loads.
    const signIn = <Button onClick={() => location.reload()}>Sign in</Button>;
    return (
      <div className={styles.state} role="alert">
        <Empty icon={LogIn} title="You are signed out" action={signIn} />
      </div>
    );
  }
  return (
    <div className={styles.state} role="alert">
      <Empty
        icon={codeOf(error) === "UNAVAILABLE" ? CloudOff : TriangleAlert}
        title="This could not be loaded"
        action={<Button onClick={() => retry()?.catch(() => {})}>Try again</Button>}
      >
        {messageOf(error)}
      </Empty>
    </div>
  );
}

/** Stands in for a query that has no data yet: `if (!query.data) return <Pending query={query} />`. */
export function Pending({ query }: { query: { error: unknown; refetch: () => Promise<unknown> } }): ReactNode {
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
}

/**
 * Shown in place of a page whose script failed to load, because of an outage or an upgrade. It reloads the page to
 * recover.
 */
function MissingPage(): ReactNode {
  const [gaveUp, setGaveUp] = useState(false);
  useEffect(() => {
    const shown = new AbortController();
    void reloadWhenBack(shown.signal, () => setGaveUp(true));
    return () => shown.abort();
  }, []);
  return (
    <div className={styles.state} role="alert">
      <Empty
        icon={CloudOff}
        title="This page could not be loaded"
        action={<Button onClick={reloadIfReachable}>Try again</Button>}
      >
        {gaveUp ? "Errand answers, but a part of this page did not arrive." : "It will load as soon as Errand answers."}
      </Empty>
    </div>
  );
}

/**
 * An error boundary for one page, which catches, for example, a script that an upgrade has replaced. It resets when
 * `at` changes.
 */
export class Boundary extends Component<{ at: string; children: ReactNode }, { error?: unknown; at?: string }> {
  state: { error?: unknown; at?: string } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error: new Error(error instanceof Error ? error.message : String(error)) };
  }

  static getDerivedStateFromProps({ at }: { at: string }, state: { at?: string }): object | null {
    return at === state.at ? null : { at, error: undefined };
  }

  render(): ReactNode {
    if (!this.state.error) return this.props.children;
    if (isMissingChunk(this.state.error)) return <MissingPage key={this.props.at} />;
    return <Failure error={this.state.error} retry={() => void location.reload()} />;
  }
}
