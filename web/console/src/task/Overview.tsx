import { ChevronRight, GitCompareArrows, GitMerge, History } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PanelExecutionFragment } from "../api/generated";
import { hasVerdict, Verdict } from "../checks/Verdict";
import { DependencyGraph } from "../dependencies/DependencyGraph";
import { Family } from "../family/Family";
import { WorkBadge } from "../landing/WorkBadge";
import { hasLanding, landingUrl } from "../landing/words";
import { BlockedHosts } from "../sandbox/BlockedHosts";
import { useSandboxLevelPolling } from "../sandbox/level";
import { workUrl } from "../sessions/words";
import { Trigger } from "../trigger/Trigger";
import { Badge } from "../ui/Badge";
import { ButtonLink } from "../ui/Button";
import { count } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Section } from "../ui/Page";
import { Facts } from "./Facts";
import { Deliverables, OtherDeliverables } from "./files/Deliverables";
import { Continues, Notices, Retried, Undone } from "./Notices";
import { Instructions, Prompt } from "./Prompt";
import type { Shown } from "./TaskPanel";
import styles from "./TaskPanel.module.css";
import { Timeline } from "./Timeline";

export function Overview(shown: Shown): ReactNode {
  const { task, execution, refetch } = shown;
  useSandboxLevelPolling(execution, Boolean(execution?.session.runner), refetch);
  const history = (
    <ButtonLink variant="quiet" small icon={History} to={`/documents/${task.document.id}`}>
      History of the instructions
    </ButtonLink>
  );
  return (
    <div className={styles.scroll}>
      {execution && <Undone execution={execution} />}
      {execution && <Notices task={task} execution={execution} refetch={refetch} />}
      {execution && <Continues execution={execution} />}
      {execution && <Retried execution={execution} />}
      {execution && hasVerdict(execution) && (
        <Section title={execution.landing && execution.followUps.length > 0 ? "Checks and fixes" : "Checks"}>
          <Verdict run={execution} />
        </Section>
      )}
      {task.description && <p className={styles.description}>{task.description}</p>}
      <Facts {...shown} />
      {execution && (
        <div className={styles.ways}>
          <WorkLink taskId={task.id} session={execution.session} />
          {hasLanding(execution.session) && <LandingLink session={execution.session} />}
        </div>
      )}
      {execution && <Family sessionId={execution.session.id} taskId={task.id} />}
      <DependencyGraph taskId={task.id} />
      {execution && execution.blockedHosts.length > 0 && (
        <Section title="Blocked hosts">
          <BlockedHosts hosts={execution.blockedHosts} project={execution.session.project} />
        </Section>
      )}
      {execution?.summary && (
        <Section title="Summary">
          <Markdown text={execution.summary} />
        </Section>
      )}
      {execution && <Timeline execution={execution} />}
      {execution && <Deliverables executionId={execution.id} />}
      {execution && <OtherDeliverables taskId={task.id} shownId={execution.id} />}
      <Section title={execution ? (execution.landing ? "Request" : "Prompt") : "Instructions"} actions={history}>
        <div className={styles.quote}>
          {execution ? <Prompt executionId={execution.id} /> : <Instructions documentId={task.document.id} />}
        </div>
      </Section>
      <Trigger taskId={task.id} />
    </div>
  );
}

function WorkLink({ taskId, session }: { taskId: string; session: PanelExecutionFragment["session"] }): ReactNode {
  const waiting = session.pretasks.filter(({ status }) => status === "PENDING").length;
  return (
    <Link to={workUrl(taskId, session.id)} className={styles.session}>
      <GitCompareArrows />
      <span className="truncate">
        <strong>Queue and changes</strong> <span className="muted">Each prompt, with its diff and checks</span>
      </span>
      {waiting > 0 && (
        <Badge tone={session.holdReason ? "amber" : "teal"}>
          {count(waiting, "prompt")} {session.holdReason ? "held" : "waiting"}
        </Badge>
      )}
      <ChevronRight />
    </Link>
  );
}

function LandingLink({ session }: { session: PanelExecutionFragment["session"] }): ReactNode {
  return (
    <Link to={landingUrl(session.id)} className={styles.session}>
      <GitMerge />
      <span className="truncate">
        <strong>Landing</strong> <span className="muted">Merge or push</span>
      </span>
      <WorkBadge session={session} />
      <ChevronRight />
    </Link>
  );
}
