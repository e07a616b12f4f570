import type { ReactNode } from "react";
import type { PanelQuestionFragment } from "../../api/generated";
import { RuleText, scopeOf } from "../../rules/RuleText";

/** Says whether a rule gave the answer. A question that ran out of time is EXPIRED, even if it took a default. */
export const isAnsweredByRule = ({ rule, status, resolvedBy }: PanelQuestionFragment): boolean =>
  rule !== null && status === "RESOLVED" && resolvedBy === null;

/** Names the rule that answered a question, or that made the agent ask it. */
export function AppliedRule({ question }: { question: PanelQuestionFragment }): ReactNode {
  const { rule } = question;
  if (!rule) return null;
  const cause = rule.effect === "DENY" ? "Asked because the command may break a rule" : "Asked because of a rule";
  return (
    <span className="muted">
      {isAnsweredByRule(question) ? "Rule" : cause}: <RuleText rule={rule} /> in {scopeOf(rule.project)}.
    </span>
  );
}
