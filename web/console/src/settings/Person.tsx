import type { ReactNode } from "react";
import styles from "./Settings.module.css";

export function Person({ name, email, isYou }: { name: string; email: string; isYou?: boolean }): ReactNode {
  return (
    <div className={styles.person}>
      <span className={styles.avatar} aria-hidden>
        {[...name][0]}
      </span>
      <p className="truncate">
        <span className={styles.name}>{name}</span>
        {isYou && <span className="muted"> (you)</span>}
      </p>
      <p className="muted truncate">{email}</p>
    </div>
  );
}
