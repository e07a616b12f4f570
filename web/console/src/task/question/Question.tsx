import {
  ClipboardList,
  Coins,
  type LucideIcon,
  MessageCircleQuestion,
  Repeat,
  ShieldQuestion,
  Workflow,
} from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from "react";
import { useViewer } from "../../account/viewer";
import { useAction } from "../../api/action";
import {
  type InterventionKind,
  PanelAnswerDocument,
  type PanelQuestionFragment,
  type RuleScope,
} from "../../api/generated";
import { catchFocus } from "../../tasks/focus";
import { Button } from "../../ui/Button";
import { useDraft } from "../../ui/draft";
import { Time } from "../../ui/Time";
import { AppliedRule } from "./AppliedRule";
import { Asked, labelOf } from "./Asked";
import styles from "./Question.module.css";
import { SaveAsRule } from "./SaveAsRule";
import { useSteady } from "./steady";
import { Visible } from "./Visible";

export const questionKinds: Record<InterventionKind, { label: string; icon: LucideIcon }> = {
  QUESTION: { label: "Question", icon: MessageCircleQuestion },
  PERMISSION: { label: "Permission", icon: ShieldQuestion },
  PLAN: { label: "Plan", icon: ClipboardList },
  BUDGET: { label: "Spending limit", icon: Coins },
  LOOP: { label: "Loop", icon: Repeat },
  DEPENDENCY: { label: "Waits for a task", icon: Workflow },
};

const isAboutDailyCap = ({ kind, details }: PanelQuestionFragment): boolean =>
  kind === "BUDGET" && typeof details === "object" && details !== null && "dailyCapOf" in details;

interface Props {
  question: PanelQuestionFragment;
  /** Whether to scroll it into view. */
  reveal?: boolean;
  /** Refetches after an answer, since someone else may have answered first. */
  onGone: () => Promise<unknown>;
  /** Called once its answer has been accepted. */
  onAnswered?: () => void;
  /** Finds what takes the focus once it has been answered. */
  next?: () => HTMLElement | undefined;
}

/** A pending question, with the controls to answer it. */
export function Question({ question, reveal, onGone, onAnswered, next }: Props): ReactNode {
  const { id, kind, actions, expiresAt, defaultAction } = question;
  const { label, icon: Icon } = questionKinds[kind];
  const { canAct, isAdmin } = useViewer();
  const draft = useDraft(`answer ${id}`, "");
  const resolve = useAction(PanelAnswerDocument); // Its error is a toast, which outlasts a question that has gone.
  const [sending, setSending] = useState<{ action?: string }>();
  const [refused, setRefused] = useState(false);
  const [saving, setSaving] = useState(false);
  const [needsWords, setNeedsWords] = useState(false);
  const [card, buttons, askedId] = [useRef<HTMLFormElement>(null), useRef<HTMLDivElement>(null), useId()];
  const { steady, check, unsettle } = useSteady(buttons);
  const isFreeText = actions.length === 0;
  const needsAdmin = !isAdmin && isAboutDailyCap(question);
  const offered = needsAdmin ? actions.filter(({ value }) => value !== "continue") : actions;
  const message = draft.value.trim() === "" ? undefined : draft.value;

  const show = useEffectEvent(() => {
    card.current?.scrollIntoView({ block: "nearest" });
    unsettle();
  });
  useEffect(() => {
    if (reveal) show();
  }, [reveal]);

  async function answer(action?: string, saveAsRule?: RuleScope): Promise<void> {
    if (sending) return;
    const lacksWords = !message && actions.some(({ value, needsMessage }) => value === action && needsMessage);
    setNeedsWords(lacksWords);
    if (lacksWords) return card.current?.querySelector("textarea")?.focus();
    setSending({ action });
    if (await resolve.run({ id, input: { action, message, saveAsRule } })) {
      draft.clear();
      onAnswered?.();
    }
    await onGone().catch(() => {}); // The list holds its own error.
    setSending(undefined);
    catchFocus(next);
  }

  function ifMeant(act: () => unknown): void {
    const meant = check();
    setRefused(!meant);
    if (meant) act();
  }

  return (
    <>
      <form
        ref={card}
        className={styles.question}
        aria-label={label}
        aria-describedby={askedId}
        data-question
        onSubmit={(event) => {
          event.preventDefault();
          if (isFreeText && message) void answer();
        }}
      >
        <p className={styles.kind}>
          <Icon />
          {label}
          <Time at={question.createdAt} />
        </p>
        <div id={askedId} className={styles.asked}>
          <Asked question={question} />
        </div>
        <AppliedRule question={question} />
        {expiresAt && (
          <p className="muted">
            Deadline: <Time at={expiresAt} />.{" "}
            {defaultAction === null
              ? "Then it expires with no answer."
              : `Then the answer is “${labelOf(question, defaultAction)}”.`}
          </p>
        )}
        {needsAdmin && <p className="muted">Only an admin can continue past a daily cap.</p>}
        {canAct ? (
          <>
            <textarea
              rows={isFreeText ? 2 : 1}
              aria-label={isFreeText ? "Your answer" : "Note"}
              placeholder={isFreeText ? "Your answer" : "Add a note (optional)"}
              value={draft.value}
              onChange={(event) => draft.set(event.target.value)}
            />
            <div ref={buttons} className={styles.buttons}>
              {offered.map(({ label, value }, index) => (
                <Button
                  key={value}
                  variant={index === 0 && kind !== "QUESTION" && !needsAdmin ? "primary" : "plain"}
                  pending={sending?.action === value}
                  aria-disabled={!steady || sending !== undefined}
                  onClick={() => ifMeant(() => answer(value))}
                >
                  <span>
                    <Visible text={label} />
                  </span>
                </Button>
              ))}
              {isAdmin && question.suggestedRules.length > 0 && (
                <Button aria-disabled={!steady || sending !== undefined} onClick={() => ifMeant(() => setSaving(true))}>
                  Allow and save as a rule…
                </Button>
              )}
              {isFreeText && (
                <Button type="submit" variant="primary" disabled={!message} pending={sending !== undefined}>
                  Answer
                </Button>
              )}
            </div>
            {needsWords && !message && (
              <p className="muted" role="alert">
                That choice needs your own words. Write them above, and choose it again.
              </p>
            )}
            {refused && (
              <p className="muted" role="alert">
                This question had just moved, so nothing was sent. Check it, and choose again.
              </p>
            )}
          </>
        ) : (
          <p className="muted">
            A member can answer this
            {isFreeText ? "." : `: ${offered.map(({ value }) => labelOf(question, value)).join(" · ")}`}
          </p>
        )}
      </form>
      {saving && (
        <SaveAsRule
          question={question}
          pending={sending !== undefined}
          onSave={(scope) => answer("allow", scope)}
          onClose={() => setSaving(false)}
        />
      )}
    </>
  );
}
