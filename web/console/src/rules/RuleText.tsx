import { Ban, Check, Hand, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { RuleEffect, RuleKind } from "../api/generated";
import { Visible } from "../task/question/Visible";
import { Badge, type Tone } from "../ui/Badge";
import styles from "./Rules.module.css";

/** In order of precedence. */
export const effects: Record<RuleEffect, { verb: string; state: string; tone: Tone; icon: LucideIcon }> = {
  DENY: { verb: "Deny", state: "Denied", tone: "red", icon: Ban },
  ASK: { verb: "Ask before", state: "Needs approval", tone: "amber", icon: Hand },
  ALLOW: { verb: "Allow", state: "Allowed", tone: "green", icon: Check },
};

const objects: Record<RuleKind, string> = {
  COMMAND: "running",
  TOOL: "using the tool",
  HOST: "connecting to",
};

/** Says what a rule does, such as "Allow running npm test". */
export function RuleText({ rule }: { rule: { effect: RuleEffect; kind: RuleKind; pattern: string } }): ReactNode {
  return (
    <>
      {effects[rule.effect].verb} {objects[rule.kind]} <Pattern text={rule.pattern} />
    </>
  );
}

/** Marks something that a rule covers. */
export function EffectBadge({ effect }: { effect: RuleEffect }): ReactNode {
  const { state, tone, icon } = effects[effect];
  return (
    <Badge tone={tone} icon={icon}>
      {state}
    </Badge>
  );
}

/** Shows a tool, command or host exactly. An agent may have chosen it, so no character stays invisible. */
export function Pattern({ text }: { text: string }): ReactNode {
  return (
    <code className={styles.pattern}>
      <Visible text={text} />
    </code>
  );
}

/** Says where a rule applies, to follow "for" or "in". */
export const scopeOf = (project: string | null): string =>
  project === null ? "the whole workspace" : `the project “${project}”`;
