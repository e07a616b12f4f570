import { Circle, CircleCheck, CircleDot, CircleX, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { changesQuestions } from "../api/feed";
import { type PanelExecutionFragment, PanelQuestionsDocument, type StepStatus } from "../api/generated";
import { usePages } from "../api/pages";
import { duration, tokens } from "../ui/format";
import { More } from "../ui/More";
import { Section } from "../ui/Page";
import { Time, useNow } from "../ui/Time";
import { Question } from "./question/Question";
import { Settled } from "./question/Settled";
import styles from "./Timeline.module.css";

const looks: Record<StepStatus, { label: string; icon: LucideIcon }> = {
  PENDING: { label: "Not begun", icon: Circle },
  IN_PROGRESS: { label: "Under way", icon: CircleDot },
  COMPLETED: { label: "Done", icon: CircleCheck },
  FAILED: { label: "Failed", icon: CircleX },
};

/** An execution's steps, each with its questions. Those with no step come last. */
export function Timeline({ execution }: { execution: PanelExecutionFragment }): ReactNode {
  const { id, steps } = execution;
  const list = usePages(PanelQuestionsDocument, { id, first: 50 }, (data) => data.execution?.interventions, {
    on: (change) => change.executionId === id && changesQuestions(change),
    all: true, // The one that waits is among the last.
    isFinal: (question) => question.status !== "PENDING",
  });
  const questions = list.nodes;
  const firstPending = questions.find(({ status }) => status === "PENDING");
  const stepIds = new Set(steps.map((step) => step.id));
  const byStep = Map.groupBy(questions, ({ step }) => (step && stepIds.has(step.id) ? step.id : null));
  const under = (stepId: string | null): ReactNode =>
    byStep
      .get(stepId)
      ?.map((question) =>
        question.status === "PENDING" ? (
          <Question key={question.id} question={question} reveal={question === firstPending} onGone={list.refetch} />
        ) : (
          <Settled key={question.id} question={question} />
        ),
      );

  if (steps.length === 0 && questions.length === 0 && !list.error) return null;
  return (
    <Section title={steps.length > 0 ? "Steps" : "Questions"}>
      {steps.length > 0 && (
        <ol className={styles.steps}>
          {steps.map((step) => (
            <li key={step.id} data-status={step.status}>
              <Step step={step} working={execution.status === "IN_PROGRESS" && step.status === "IN_PROGRESS"} />
              {under(step.id)}
            </li>
          ))}
        </ol>
      )}
      {under(null)}
      <More pages={list} label="Show more questions" />
    </Section>
  );
}

function Step({ step, working }: { step: PanelExecutionFragment["steps"][number]; working: boolean }): ReactNode {
  const { label, icon } = looks[step.status];
  const Icon = working ? LoaderCircle : icon;
  return (
    <div className={styles.step}>
      <span className={styles.mark} role="img" aria-label={label} title={label}>
        <Icon className={working ? "spin" : undefined} />
      </span>
      <span className={styles.title}>{step.title}</span>
      <span className={styles.figures}>
        {step.startedAt && <Time at={step.startedAt} />}
        {step.duration !== null && <span>{duration(step.duration)}</span>}
        {step.duration === null && working && step.startedAt && <Since at={step.startedAt} />}
        {step.tokenUsage > 0 && <span>{tokens(step.tokenUsage)}</span>}
      </span>
    </div>
  );
}

function Since({ at }: { at: string }): ReactNode {
  return <span>{duration((useNow(1000) - Date.parse(at)) / 1000)}</span>;
}
