import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { usePageTitle } from "../shell/title";
import styles from "./Page.module.css";

interface PageProps {
  title: string;
  /** The page that this one belongs under. */
  parent?: { to: string; label: string };
  /** What follows the title, such as a badge. */
  beside?: ReactNode;
  actions?: ReactNode;
  /** A row under the title, for tabs and filters. */
  bar?: ReactNode;
  /** "column" scrolls a centred column, and "wide" a wider one. "fill" leaves the whole area, and its scrolling, to the children. */
  layout?: "column" | "wide" | "fill";
  children: ReactNode;
}

export function Page({ title, parent, beside, actions, bar, layout = "column", children }: PageProps): ReactNode {
  usePageTitle(title);
  return (
    <div className={styles.page}>
      <header className={styles.header}>
        {parent && (
          <Link to={parent.to} className={styles.parent}>
            <span className="truncate">{parent.label}</span>
            <ChevronRight />
          </Link>
        )}
        <h1 className="truncate">{title}</h1>
        {beside}
        <div className={styles.actions}>{actions}</div>
      </header>
      {bar && <div className={styles.bar}>{bar}</div>}
      {layout === "fill" ? (
        <div className={styles.fill}>{children}</div>
      ) : (
        <div className={styles.scroll}>
          <div className={clsx(styles.column, layout === "wide" && styles.wide)}>{children}</div>
        </div>
      )}
    </div>
  );
}

/** A titled part of a page or a panel. */
export function Section({
  title,
  hint,
  actions,
  children,
}: {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className={styles.section} aria-label={title}>
      <div className={styles.heading}>
        <div>
          <h2>{title}</h2>
          {hint && <p className="muted">{hint}</p>}
        </div>
        <div className={styles.actions}>{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** A bordered list. Each `li` is a row whose children stand side by side, the first taking the spare room. */
export function Rows({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <ul className={styles.rows} aria-label={label}>
      {children}
    </ul>
  );
}
