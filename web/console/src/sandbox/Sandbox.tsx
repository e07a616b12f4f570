import { type LucideIcon, ShieldCheck, ShieldHalf, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { SandboxLevel } from "../api/generated";
import { Badge, type Tone } from "../ui/Badge";
import styles from "./Sandbox.module.css";

const levels: Record<SandboxLevel, { label: string; tone: Tone; icon: LucideIcon; explanation: string }> = {
  FULL: {
    label: "Full sandbox",
    tone: "green",
    icon: ShieldCheck,
    explanation:
      "The agent's changes stay in its project. It cannot read its user's credentials, and reaches only allowed hosts.",
  },
  BASIC: {
    label: "Basic sandbox",
    tone: "gray",
    icon: ShieldHalf,
    explanation: "The agent cannot reach Errand's data or tokens. Other files and the network are open to it.",
  },
  OFF: {
    label: "Unconfined",
    tone: "amber",
    icon: TriangleAlert,
    explanation: "Errand does not confine the agent. It can do all that its user on that machine can.",
  },
};

/** Names an execution's sandbox level. It shows nothing if none was reported, since that says nothing either way. */
export function SandboxBadge({ level }: { level: SandboxLevel | null }): ReactNode {
  if (!level) return null;
  const { label, tone, icon, explanation } = levels[level];
  return (
    <Badge tone={tone} icon={icon} title={explanation}>
      {label}
    </Badge>
  );
}

/** Names a sandbox level, and says what it means. */
export function SandboxSummary({ level }: { level: SandboxLevel }): ReactNode {
  return (
    <div className={styles.summary}>
      <SandboxBadge level={level} />
      <span className="muted">{levels[level].explanation}</span>
    </div>
  );
}
