import { CirclePause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { useAction, useKey } from "../api/action";
import {
  SessionAutoExecuteDocument,
  SessionCompletePretaskDocument,
  type SessionFactsFragment,
  SessionRunNextDocument,
} from "../api/generated";
import { describeChecking } from "../checks/result";
import { nameOfLanding } from "../landing/words";
import { Badge, LookIcon, Notice, statuses } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Switch } from "../ui/Field";
import { keepFocus } from "../ui/focus";
import { number } from "../ui/format";
import { describeWait } from "../ui/waiting";
import { Composer } from "./Composer";
import type { Prompt } from "./prompts";
import styles from "./Queue.module.css";
import { RetryOrSkip } from "./RetryOrSkip";
import { Waiting } from "./Waiting";
import { adviceOnChecks, executionUrl, headline, holds, isRepositoryState, isUnfinished, shortened } from "./words";

interface Props {
  session: SessionFactsFragment;
  /** The last prompt that reached the agent. */
  latest?: Prompt;
}

/** Shows a session's queue: what is running, what is waiting and why, and the box for adding a prompt. */
export function Queue({ session, latest }: Props): ReactNode {
  const { canAct } = useViewer();
  const autoExecute = useAction(SessionAutoExecuteDocument);
  const waiting = session.pretasks.filter(({ status }) => status === "PENDING");
  return (
    <section ref={keepFocus} className={styles.queue} aria-label="Queue">
      <div className={styles.heading}>
        <h2>Queue</h2>
        {waiting.length > 0 && <span className="muted">{number(waiting.length)} waiting</span>}
        {canAct ? (
          <Switch
            label="Auto-execute"
            checked={session.autoExecute}
            onChange={(enabled) => autoExecute.run({ id: session.id, enabled })}
          />
        ) : (
          <Badge>Auto-execute is {session.autoExecute ? "on" : "off"}</Badge>
        )}
      </div>
      <Running session={session} latest={latest} />
      <Standstill session={session} />
      <Waiting sessionId={session.id} pretasks={waiting} />
      {canAct && <Composer session={session} />}
    </section>
  );
}

function Running({ session, latest }: Props): ReactNode {
  const { canAct } = useViewer();
  const complete = useAction(SessionCompletePretaskDocument);
  const run = session.currentExecution;
  const pretask = session.pretasks.find(({ status }) => status === "RUNNING");
  if (run && isUnfinished(run) && (!run.reverts || run.continues)) {
    const text = run.landing
      ? nameOfLanding(run.landing)
      : (pretask?.content ?? (latest?.execution?.id === run.id ? latest.prompt : "A new prompt"));
    const step = run.status === "IN_PROGRESS" ? (describeChecking(run) ?? run.currentStep?.title) : undefined;
    return (
      <Link to={executionUrl(run)} className={styles.running}>
        <LookIcon look={statuses[run.status]} />
        <span>
          <b className="truncate">{headline(text)}</b>
          <span className="muted truncate">
            {run.waitingFor ? describeWait(run.waitingFor) : (step ?? statuses[run.status].label)}
          </span>
        </span>
      </Link>
    );
  }
  if (!pretask) return null;
  return (
    <div className={styles.running}>
      <LookIcon look={statuses.IN_PROGRESS} />
      <span>
        <b className="truncate">{headline(pretask.content)}</b>
        <span className="muted truncate">Running in the terminal</span>
      </span>
      {canAct && session.isInTerminal && (
        <Button small pending={complete.pending} onClick={() => complete.run({ id: pretask.id })}>
          Mark as done
        </Button>
      )}
    </div>
  );
}

/** Explains why the queue is held, and offers the action that resumes it. */
function Standstill({ session }: Props): ReactNode {
  const { id, holdReason, pretasks, currentExecution: run, isInTerminal } = session;
  const { canAct } = useViewer();
  const runNext = useAction(SessionRunNextDocument);
  const [ownKey, renew] = useKey();
  // If a response is lost, the key must be renewed once its prompt has started, or the next click would start
  // nothing.
  const key = `${ownKey} ${run?.id} ${pretasks[0]?.id}`;
  const running = isUnfinished(run) || pretasks.some(({ status }) => status === "RUNNING");
  if (running || (!holdReason && pretasks.length === 0)) return null;
  const mayRun = canAct && pretasks.length > 0 && holdReason !== "TASK_BUSY" && (session.bot !== null || isInTerminal);
  const failed = pretasks.find((each) => each.id === session.failedPrompt?.id);
  const idle =
    isInTerminal && session.autoExecute
      ? "The next prompt runs when the terminal's turn ends."
      : session.autoExecute
        ? "The queue has not been started."
        : "Auto-execute is off, so each prompt waits to be run.";
  return (
    <Notice
      tone={holdReason ? "amber" : "gray"}
      icon={CirclePause}
      action={
        mayRun && (
          <div className={styles.buttons}>
            <RetryOrSkip session={session} executionId={run?.id} />
            {failed !== pretasks[0] && (
              <Button
                small
                icon={Play}
                pending={runNext.pending}
                onClick={async () => (await runNext.run({ id, key })) && renew()}
              >
                Run next
              </Button>
            )}
          </div>
        )
      }
    >
      {holdReason ? holds[holdReason] : idle}
      {canAct &&
        pretasks.length === 0 &&
        holdReason !== "TASK_BUSY" &&
        " To go on, write a prompt and choose Send now."}
      {failed && <b className={`${styles.failed} truncate`}>{headline(failed.content)}</b>}
      {holdReason === "REPOSITORY" && run?.error && isRepositoryState(run.error) && (
        <p className={styles.advice}>{run.error.message}</p>
      )}
      {(holdReason === "FAILED" || holdReason === "CHECKS") && run?.error && (!run.reverts || run.continues) && (
        <Link to={executionUrl(run)} className={`${styles.error} truncate`}>
          {shortened(run.error.message)}
        </Link>
      )}
      {holdReason === "CHECKS" && failed && mayRun && <p className={styles.choices}>{adviceOnChecks(session)}</p>}
    </Notice>
  );
}
