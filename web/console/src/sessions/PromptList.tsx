import { ArrowUpRight, GlobeLock, TriangleAlert, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import type { DiffStatFragment, SessionFactsFragment } from "../api/generated";
import { lookOf, nameOfFollowUp, testsChangedBy } from "../checks/result";
import { TestsChanged } from "../checks/TestsChanged";
import { Counts } from "../diff/File";
import { WorkBadge } from "../landing/WorkBadge";
import { hasLanding } from "../landing/words";
import { SandboxBadge } from "../sandbox/Sandbox";
import { useAddress } from "../ui/address";
import { Badge, LookBadge, Notice } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { keepFocus } from "../ui/focus";
import { count } from "../ui/format";
import { Time } from "../ui/Time";
import styles from "./PromptList.module.css";
import type { Prompt, Step } from "./prompts";
import { selecting, selectingLanding } from "./selecting";
import { ConfirmUndo, UndoOutcome } from "./Undo";
import { executionUrl, headline, isUnfinished } from "./words";

interface Props {
  session: SessionFactsFragment;
  prompts: Prompt[];
  /** Those of the selected prompt. */
  steps: Step[] | undefined;
}

/** Lists what can be read of a session: its full diff, each past prompt, and the selected prompt's steps. */
export function PromptList({ session, prompts, steps }: Props): ReactNode {
  const { params, to } = useAddress();
  const [undoing, setUndoing] = useState<Prompt>();
  const { currentExecution: run, importWarnings } = session;
  const mayUndo = useViewer().canAct && session.runner !== null && !session.isInTerminal && !isUnfinished(run);
  const showsLanding = params.get("show") === "landing";
  const chosen = showsLanding ? undefined : params.get("prompt");
  return (
    <section ref={keepFocus} className={styles.prompts} aria-label="Prompts">
      <div className={styles.scroll}>
        {importWarnings.length > 0 && (
          <Notice tone="amber" icon={TriangleAlert}>
            <details open={importWarnings.length <= 3}>
              <summary>The import had {count(importWarnings.length, "warning")}</summary>
              {[...new Set(importWarnings)].map((warning) => (
                <p key={warning}>{warning}</p>
              ))}
            </details>
          </Notice>
        )}
        <Link
          to={to(selecting())}
          className={styles.full}
          data-tone="purple"
          aria-current={chosen === null || undefined}
        >
          <Badge tone="purple">Full diff</Badge>
          <Stat diff={session.diff} />
        </Link>
        {hasLanding(session) && (
          <Link
            to={to(selectingLanding)}
            className={styles.full}
            data-tone="gray"
            aria-current={showsLanding || undefined}
          >
            <Badge>Landing</Badge>
            <span className={styles.stat}>
              <WorkBadge session={session} />
            </span>
          </Link>
        )}
        {prompts.length === 0 && <p className={`${styles.none} muted`}>No prompt has run yet.</p>}
        <ol>
          {prompts.map((prompt) => {
            const selected = String(prompt.number) === chosen;
            const undoable =
              mayUndo && prompt.execution && !prompt.undoneBy && Boolean(prompt.diff?.changed.totalCount);
            return (
              <li key={prompt.id}>
                <Entry
                  prompt={prompt}
                  current={selected && !params.has("step")}
                  onUndo={undoable ? () => setUndoing(prompt) : undefined}
                />
                {selected && steps && steps.length > 0 && <Steps of={prompt.number} steps={steps} />}
              </li>
            );
          })}
        </ol>
      </div>
      <div className={styles.outcome} role="status">
        {run?.reverts && <UndoOutcome run={run} waitingFor={run.waitingFor} />}
      </div>
      {undoing && <ConfirmUndo prompt={undoing} onClose={() => setUndoing(undefined)} />}
    </section>
  );
}

function kindOf({ execution, isInitial }: Prompt): string {
  if (execution?.reverts) return "Undo";
  if (execution?.continues) return nameOfFollowUp(execution);
  return isInitial ? "Initial" : "Feedback";
}

function Stat({ diff }: { diff: DiffStatFragment | null }): ReactNode {
  if (!diff) return <span className={styles.stat}>No diff</span>;
  const files = diff.changed.totalCount;
  return (
    <span className={styles.stat}>
      {files === 0 ? "No changes" : count(files, "file")} <Counts of={diff} />
    </span>
  );
}

function Entry({ prompt, current, onUndo }: { prompt: Prompt; current: boolean; onUndo?: () => void }): ReactNode {
  const { number, execution, diff } = prompt;
  const { to } = useAddress();
  const entry = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (current) entry.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  return (
    <div ref={entry} className={styles.entry} data-tone="teal" data-undone={prompt.undoneBy !== undefined}>
      <Link to={to(selecting(number))} aria-current={current || undefined}>
        <span className="unseen">Prompt </span>
        <span className={styles.number}>{number}</span> <span className={styles.words}>{headline(prompt.prompt)}</span>
      </Link>
      <div className={styles.buttons}>
        {onUndo && <Button variant="quiet" small icon={Undo2} label={`Undo prompt ${number}`} onClick={onUndo} />}
        {execution && (
          <ButtonLink
            variant="quiet"
            small
            icon={ArrowUpRight}
            label={`Execution of prompt ${number}`}
            to={executionUrl(execution)}
          />
        )}
      </div>
      <div className={styles.about}>
        <Badge tone="teal">{kindOf(prompt)}</Badge>
        {prompt.undoneBy && execution?.result !== "UNDONE" && (
          <Badge icon={Undo2} title={`By prompt ${prompt.undoneBy}`}>
            Undone
          </Badge>
        )}
        {execution && !(execution.reverts && execution.status === "COMPLETED") && (
          <LookBadge look={lookOf(execution)} />
        )}
        {execution && execution.attempt > 1 && <Badge>Attempt {execution.attempt}</Badge>}
        {execution?.checks.some(({ isFlaky }) => isFlaky) && <Badge tone="amber">Flaky</Badge>}
        {execution && <TestsChanged paths={execution.continues ? execution.changedTests : testsChangedBy(execution)} />}
        {execution && <SandboxBadge level={execution.sandbox} />}
        {execution && execution.blockedHosts.length > 0 && (
          <Badge icon={GlobeLock}>{count(execution.blockedHosts.length, "host")} blocked</Badge>
        )}
        <Time at={prompt.timestamp} />
        <Stat diff={diff} />
      </div>
    </div>
  );
}

function Steps({ of, steps }: { of: number; steps: Step[] }): ReactNode {
  const { params, to } = useAddress();
  return (
    <ol className={styles.steps} aria-label={`Steps of prompt ${of}`}>
      {steps.map(({ id, number, diff }) => (
        <li key={id}>
          <Link
            to={to(selecting(of, number))}
            data-tone="amber"
            aria-current={params.get("step") === String(number) || undefined}
          >
            <Badge tone="blue">{number === 0 ? "Before" : `Step ${number}`}</Badge>
            <span className="truncate">
              {diff.changed.totalCount > 1 ? count(diff.changed.totalCount, "file") : diff.changed.nodes[0]?.path}
            </span>
            <Counts of={diff} />
          </Link>
        </li>
      ))}
    </ol>
  );
}
