import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { PanelQuestionFragment } from "../../api/generated";
import { useDraft } from "../../ui/draft";
import { Time } from "../../ui/Time";
import { AppliedRule, isAnsweredByRule } from "./AppliedRule";
import { Asked, labelOf } from "./Asked";
import styles from "./Question.module.css";
import { Unsent } from "./Unsent";
import { straighten } from "./Visible";

/** A question that is no longer pending: who answered what and, when expanded, the full question. */
export function Settled({ question }: { question: PanelQuestionFragment }): ReactNode {
  const { prompt, response, resolvedAt } = question;
  const [open, setOpen] = useState(false);
  const draft = useDraft(`answer ${question.id}`, "");
  return (
    <>
      <details className={styles.settled} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <ChevronRight />
          <span className="truncate">{straighten(prompt.slice(0, 200))}</span>
          <span className={`muted ${styles.words}`}>
            {outcomeOf(question)}
            {response?.action && <strong> {labelOf(question, response.action)}</strong>}
            {resolvedAt && " · "}
            {resolvedAt && <Time at={resolvedAt} />}
          </span>
          <AppliedRule question={question} />
          {response?.message && !isAnsweredByRule(question) && <q className={styles.words}>{response.message}</q>}
        </summary>
        {open && (
          <div className={styles.asked}>
            <Asked question={question} />
          </div>
        )}
      </details>
      {draft.value.trim() !== "" && draft.value !== response?.message && <Unsent draft={draft} />}
    </>
  );
}

function outcomeOf(question: PanelQuestionFragment): string {
  if (question.resolvedBy) return `${question.resolvedBy.name} answered`;
  if (isAnsweredByRule(question)) return "A rule answered";
  return question.response ? "Time ran out, so the answer was" : "Expired with no answer";
}
