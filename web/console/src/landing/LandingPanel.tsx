import { ArrowRight, ArrowUpRight, GitBranch, GitMerge, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { useEvery } from "../api/every";
import { type LandingDetailsFragment, LandingDocument, type PullRequestState } from "../api/generated";
import { useLive } from "../api/live";
import { Checks } from "../checks/Checks";
import { lookOf } from "../checks/result";
import { FollowUps } from "../checks/Verdict";
import { visible } from "../diff/parse";
import { executionUrl, isUnfinished, titleOf } from "../sessions/words";
import { Badge, LookBadge, Notice, type Tone } from "../ui/Badge";
import { ButtonLink } from "../ui/Button";
import { keepFocus } from "../ui/focus";
import { count, number } from "../ui/format";
import { Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { describeWait, readWaitsEvery } from "../ui/waiting";
import { Choices } from "./Choices";
import styles from "./Landing.module.css";
import { hasLanding, modes, nameOfLanding } from "./words";

type Session = LandingDetailsFragment;

/** Shows how far a session's work is on its way into its base, and what a person can do about that. */
export function LandingPanel({ sessionId: id, taskId }: { sessionId: string; taskId?: string }): ReactNode {
  const { canAct } = useViewer();
  const query = useLive(
    LandingDocument,
    { id },
    {
      on: ({ sessionId, taskId: about, type }) =>
        sessionId === id || (about === taskId && /^(Execution|Task|Check)/.test(type)),
    },
  );
  const session = query.data?.session;
  useEvery(readWaitsEvery, async () => session?.latestLanding?.waitingFor && query.refetch());
  if (!session) return <Pending query={query} />;
  if (!hasLanding(session)) {
    return (
      <Empty icon={GitMerge} title="There is nothing to land">
        No prompt of this session has changed a file.
      </Empty>
    );
  }
  const isMerged =
    session.review === "LANDED" && (session.branchState?.isMerged || session.pullRequest?.state === "MERGED");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div className={styles.scroll} tabIndex={0}>
      <div ref={keepFocus} className={styles.column}>
        <Branch session={session} />
        {session.pullRequest && <PullRequest of={session.pullRequest} />}
        {session.latestLanding && <LatestLanding run={session.latestLanding} />}
        {canAct && !isMerged && <Choices session={session} />}
      </div>
    </div>
  );
}

const mostNamed = 10;

function Branch({
  session: { branchState: state, branch, base, baseSession, worktree },
}: {
  session: Session;
}): ReactNode {
  const [name, baseName] = [state?.branch ?? branch, state?.base ?? base];
  const conflicts = state && !state.isMerged ? state.conflicts : [];
  return (
    <Section title="Branch">
      {name ? (
        <div className={styles.line}>
          <GitBranch />
          <code>{name}</code>
          {baseName && (
            <>
              <ArrowRight aria-hidden={false} role="img" aria-label="lands on" />
              <code>{baseName}</code>
            </>
          )}
        </div>
      ) : (
        <p className="muted">{worktree ? "Its runner has not reported one yet." : "It has none until it is pushed."}</p>
      )}
      {baseSession && (
        <p className="muted">
          It builds on <Link to={`/sessions/${baseSession.id}`}>{titleOf(baseSession)}</Link>.
        </p>
      )}
      {state && (
        <div className={styles.line}>
          {state.isMerged ? (
            <Badge tone="green">In its base</Badge>
          ) : (
            <>
              <Badge>{count(state.ahead, "commit")} ahead</Badge>
              <Badge tone={state.behind > 0 ? "amber" : "gray"}>{number(state.behind)} behind</Badge>
            </>
          )}
          <Badge tone={state.isPushed ? "green" : "gray"}>{state.isPushed ? "Pushed" : "Not pushed"}</Badge>
        </div>
      )}
      {conflicts.length > 0 && (
        <Notice tone="amber" icon={TriangleAlert}>
          It conflicts with its base. A merge gives that to the agent, within the task's fix attempts.
          <ul aria-label="Files in conflict">
            {conflicts.slice(0, mostNamed).map((path) => (
              <li key={path}>
                <code>{visible(path)}</code>
              </li>
            ))}
            {conflicts.length > mostNamed && <li>and {count(conflicts.length - mostNamed, "more file")}</li>}
          </ul>
        </Notice>
      )}
    </Section>
  );
}

const states: Record<PullRequestState, [label: string, tone: Tone]> = {
  OPEN: ["Open", "blue"],
  MERGED: ["Merged", "green"],
  CLOSED: ["Closed", "gray"],
};

function PullRequest({ of: pr }: { of: NonNullable<Session["pullRequest"]> }): ReactNode {
  const [label, tone] = states[pr.state];
  return (
    <Section title="Pull request">
      <div className={styles.line}>
        <a href={pr.url} target="_blank" rel="noreferrer">
          #{pr.number} on {URL.canParse(pr.url) ? new URL(pr.url).host : "its forge"}
        </a>
        <Badge tone={tone}>{label}</Badge>
        <span className="muted">
          {number(pr.rounds)} of {count(pr.maxRounds, "round")} of feedback
        </span>
      </div>
      {pr.isFollowed && <p className="muted">Its failed statuses, reviews and conflicts go to the agent.</p>}
      {pr.stopReason && (
        <Notice tone="amber" icon={TriangleAlert}>
          It is no longer followed, because {pr.stopReason}.
        </Notice>
      )}
    </Section>
  );
}

function LatestLanding({ run }: { run: NonNullable<Session["latestLanding"]> }): ReactNode {
  const { landing, summary, error, waitingFor } = run;
  if (!landing) return null;
  const fixes = (run.continues ?? run).followUps.filter((each) => !each.landing);
  const details = (
    <ButtonLink variant="quiet" small icon={ArrowUpRight} to={executionUrl(run)}>
      Execution
    </ButtonLink>
  );
  return (
    <Section title="Latest landing" actions={details}>
      <div className={styles.stack} role="status">
        <div className={styles.line}>
          {nameOfLanding(landing)}
          <LookBadge look={lookOf({ ...run, followUps: fixes })} />
          <span className="muted">
            <Time at={run.createdAt} />
          </span>
        </div>
        {isUnfinished(run) && <p>{waitingFor ? describeWait(waitingFor) : modes[landing.mode].doing}.</p>}
        {summary && <p className={styles.words}>{summary}</p>}
        {error && (
          <Notice tone={fixes.some(isUnfinished) ? "amber" : "red"} icon={TriangleAlert}>
            <p className={styles.words}>{error.message}</p>
          </Notice>
        )}
      </div>
      <Checks key={run.id} executionId={run.id} checks={run.checks} showsFailures />
      <FollowUps of={run} followUps={fixes} />
    </Section>
  );
}
