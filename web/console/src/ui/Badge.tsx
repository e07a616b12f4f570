import {
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleStop,
  CircleX,
  Hand,
  LoaderCircle,
  type LucideIcon,
  TimerOff,
} from "lucide-react";
import type { ReactNode } from "react";
import type { TaskStatus } from "../api/generated";
import styles from "./Badge.module.css";

export type Tone = "gray" | "blue" | "green" | "amber" | "red" | "teal" | "purple";

export function Badge({
  tone = "gray",
  icon: Icon,
  title,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={styles.badge} data-tone={tone} title={title}>
      {Icon && <Icon />}
      <span className="truncate">{children}</span>
    </span>
  );
}

/** How a status or a result is shown. */
export interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export const statuses: Record<TaskStatus, Look> = {
  UPCOMING: { label: "Upcoming", tone: "gray", icon: CircleDashed },
  IN_PROGRESS: { label: "In progress", tone: "blue", icon: LoaderCircle },
  PAUSED: { label: "Paused", tone: "gray", icon: CirclePause },
  PENDING_ACTION: { label: "Needs an answer", tone: "amber", icon: Hand },
  COMPLETED: { label: "Completed", tone: "green", icon: CircleCheck },
  FAILED: { label: "Failed", tone: "red", icon: CircleX },
  STOPPED: { label: "Stopped", tone: "gray", icon: CircleStop },
  TIMEOUT: { label: "Timed out", tone: "red", icon: TimerOff },
};

export function LookBadge({ look: { label, tone, icon } }: { look: Look }): ReactNode {
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

export function LookIcon({ look: { label, tone, icon: Icon } }: { look: Look }): ReactNode {
  return (
    <span className={styles.icon} data-tone={tone} role="img" aria-label={label} title={label}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
    </span>
  );
}

/** A notice about the surrounding content, with any actions for it. */
export function Notice({
  tone = "gray",
  icon: Icon,
  action,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={styles.notice} data-tone={tone}>
      {Icon && <Icon />}
      <div className={styles.words}>{children}</div>
      {action}
    </div>
  );
}
