import { CirclePause, Hand, History, Hourglass, Play, RotateCw, TriangleAlert, Undo2, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/action";
import { useEvery } from "../api/every";
import { type PanelExecutionFragment, PanelResumeDocument, type PanelTaskFieldsFragment } from "../api/generated";
import { isFromChecks, testsChangedBy } from "../checks/result";
import { TestsChanged } from "../checks/TestsChanged";
import { isLandingFix, landingUrl } from "../landing/words";
import { adviceOnChecks, isRepositoryState, promptUrl } from "../sessions/words";
import { Wait } from "../tasks/Wait";
import { Notice } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { Time } from "../ui/Time";
import { readWaitsEvery } from "../ui/waiting";
import { usePlace } from "./place";
import { Details } from "./question/Details";
import styles from "./TaskPanel.module.css";

interface Props {
  task: PanelTaskFieldsFragment;
  execution: PanelExecutionFragment;
}

/** Says why an execution is not working: it waits, is paused, or failed. */
export function Notices({ task, execution, refetch }: Props & { refetch: () => Promise<unknown> }): ReactNode {
  if (execution.status === "PAUSED") return <Paused task={task} />;
  if (execution.waitingFor) {
    return (
      <Waiting refetch={refetch}>
        <Wait id={execution.id} reason={execution.waitingFor} until={execution.waitingUntil} />
      </Waiting>
    );
  }
  if (execution.silentSince) {
    return (
      <Waiting refetch={refetch}>
        The agent has said and done nothing for a long time. That was reported <Time at={execution.silentSince} />.
      </Waiting>
    );
  }
  if (execution.landing && !execution.retry) return <NotLanded task={task} execution={execution} />;
  if (isFromChecks(execution.error) && !execution.reverts) return <HeldByChecks task={task} execution={execution} />;
  return <Failed execution={execution} />;
}

/** Failed checks need a notice only while they hold the queue. Otherwise the list of checks and fixes says it all. */
function HeldByChecks({ task, execution: { id, session, error } }: Props): ReactNode {
  if (session.holdReason !== "CHECKS" || task.currentExecution?.id !== id) return null;
  return (
    <section aria-label="Held">
      <Notice tone="red" icon={TriangleAlert}>
        <p className={styles.error}>The queue is held: {error?.message}.</p>
        <p className="muted">{adviceOnChecks(session)}</p>
      </Notice>
    </section>
  );
}

function NotLanded({ task, execution: { id, session, error } }: Props): ReactNode {
  if (!error) return null;
  const waits = task.currentExecution?.id === id && session.review === "OPEN";
  const action = waits && (
    <ButtonLink small to={landingUrl(session.id)}>
      See the landing
    </ButtonLink>
  );
  return (
    <section aria-label="Error">
      <Notice tone="red" icon={TriangleAlert} action={action}>
        <p className={styles.error}>{error.message}</p>
        {waits && <p className="muted">No work is lost. Land it again, send a prompt, or accept or discard it.</p>}
      </Notice>
    </section>
  );
}

/** Labels a fix or a recheck, and leads to its diff and to the prompt that it is for. */
export function Continues({ execution }: Pick<Props, "execution">): ReactNode {
  const { continues, reverts, fixAttempt, changedTests, session, subtasks } = execution;
  const { linkTo } = usePlace();
  if (!continues || reverts) return null;
  const subtask = subtasks.nodes[0];
  const isForLanding = execution.landing !== null || isLandingFix(execution);
  const action = (
    <div className={styles.links}>
      {subtask && fixAttempt > 0 && (
        <ButtonLink small to={promptUrl(session.id, subtask.index)}>
          See its diff
        </ButtonLink>
      )}
      <ButtonLink small to={linkTo({ executionId: continues.id })}>
        {isForLanding ? "See the first try" : "See the prompt"}
      </ButtonLink>
    </div>
  );
  return (
    <Notice icon={Wrench} action={action}>
      {fixAttempt > 0 ? `This is fix ${fixAttempt} for` : "This is another try of"}{" "}
      {isForLanding ? "a landing that had conflicts or failed its checks." : "a prompt whose checks did not pass."}{" "}
      {execution.isChecksOnly && "Only the checks run, without the agent. "}
      {changedTests.length === 0 && <TestsChanged paths={testsChangedBy(execution)} />}
    </Notice>
  );
}

function Waiting({ refetch, children }: { refetch: () => Promise<unknown>; children: ReactNode }): ReactNode {
  useEvery(readWaitsEvery, refetch);
  return <Notice icon={Hourglass}>{children}</Notice>;
}

function Paused({ task }: Pick<Props, "task">): ReactNode {
  const resume = useAction(PanelResumeDocument);
  const action = task.allowedActions.includes("RESUME") && (
    <Button variant="primary" small icon={Play} pending={resume.pending} onClick={() => resume.run({ id: task.id })}>
      Resume
    </Button>
  );
  return (
    <section aria-label="Paused">
      <Notice icon={CirclePause} action={action}>
        This task is paused. Its agent and its clock stand still.
      </Notice>
    </section>
  );
}

function Failed({ execution: { error, retry } }: Pick<Props, "execution">): ReactNode {
  const { linkTo } = usePlace();
  if (!error) return null;
  const action = retry && (
    <ButtonLink small to={linkTo({ executionId: retry.id })}>
      See the retry
    </ButtonLink>
  );
  let next = error.retryable ? "No retry follows, but running it again might help." : "It is not retried by itself.";
  if (isRepositoryState(error)) next = "The agent did its work, so going on does not run this prompt again.";
  if (retry) next = `It is retried, as attempt ${retry.attempt}.`;
  return (
    <section aria-label="Error">
      <Notice tone="red" icon={TriangleAlert} action={action}>
        <p className={styles.error}>{error.message}</p>
        <p className="muted">{next}</p>
        <details className={styles.cause}>
          <summary className="muted">Details</summary>
          <Details
            value={error.details === null ? { code: error.code } : { code: error.code, details: error.details }}
          />
        </details>
      </Notice>
    </section>
  );
}

/** Says why a retry was needed. */
export function Retried({ execution: { retryOf } }: Pick<Props, "execution">): ReactNode {
  const { linkTo } = usePlace();
  if (!retryOf) return null;
  const action = (
    <ButtonLink small to={linkTo({ executionId: retryOf.id })}>
      See that attempt
    </ButtonLink>
  );
  return (
    <section aria-label="Previous attempt">
      <Notice icon={RotateCw} action={action}>
        <p className="muted">This is a retry. The attempt before it failed:</p>
        <p className={styles.error}>{retryOf.error?.message}</p>
      </Notice>
    </section>
  );
}

/** Labels an undo, so that it is not mistaken for the task's result. */
export function Undone({ execution: { reverts, continues } }: Pick<Props, "execution">): ReactNode {
  const { linkTo } = usePlace();
  if (!reverts) return null;
  const action = reverts.execution && (
    <ButtonLink small to={linkTo({ executionId: reverts.execution.id })}>
      See that work
    </ButtonLink>
  );
  return (
    <Notice icon={Undo2} action={action}>
      This is an undo of prompt {reverts.index + 1}.{" "}
      {continues
        ? "The checks kept failing, so the work is taken back."
        : "Its status and summary are the undo's, not the task's result."}
    </Notice>
  );
}

/** Points to what is out of view: a question that waits, or the latest execution. */
export function Elsewhere({ task, execution, isLatest }: Props & { isLatest: boolean }): ReactNode {
  const { view, linkTo } = usePlace();
  const asks = task.status === "PENDING_ACTION";
  if (isLatest && (!asks || view === "overview")) return null;
  const action = (
    <ButtonLink small to={linkTo(asks ? { view: "overview", executionId: null } : { executionId: null })}>
      {asks ? "See the question" : "See the latest"}
    </ButtonLink>
  );
  return (
    <div className={styles.elsewhere} role="status">
      <Notice tone={asks ? "amber" : "gray"} icon={asks ? Hand : History} action={action}>
        {!isLatest && `This is execution ${execution.version} of ${task.executions.totalCount}. `}
        {asks && "The agent waits for an answer."}
      </Notice>
    </div>
  );
}
