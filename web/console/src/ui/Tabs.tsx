import type { ReactNode } from "react";
import { Link } from "wouter";
import { number } from "./format";
import styles from "./Tabs.module.css";

export interface Tab {
  to: string;
  label: string;
  current: boolean;
  count?: number;
  /** Whether there are more than `count`. */
  hasMore?: boolean;
}

/** Tabs that are links, so that each has a URL. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav className={styles.tabs} aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.label} to={tab.to} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {tab.count !== undefined && (
            <span className={styles.count}>{` ${tab.hasMore ? "over " : ""}${number(tab.count)}`}</span>
          )}
        </Link>
      ))}
    </nav>
  );
}
