import { CirclePause, FileSearch, MessagesSquare, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Change } from "../api/feed";
import { type SessionsEntryFragment, SessionsListDocument, SessionsTouchingDocument } from "../api/generated";
import { usePages } from "../api/pages";
import { lookOf } from "../checks/result";
import { WorkBadge } from "../landing/WorkBadge";
import { Badge, LookIcon } from "../ui/Badge";
import { number } from "../ui/format";
import { More } from "../ui/More";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import styles from "./SessionsPage.module.css";
import { headline, holds, isUnfinished, sources, titleOf } from "./words";

const ofLists = ({ type }: Change): boolean =>
  /^(Session|Pretask|ExecutionCreated|TaskStatus|TaskDeleted|Review|Branch|PullRequest)/.test(type);
const ofDiffs = ({ type }: Change): boolean => /^(Subtask|Checkpoint|SessionDeleted|TaskDeleted)/.test(type);

export function SessionList({ search }: { search: string }): ReactNode {
  const pages = usePages(SessionsListDocument, { search: search || null }, (data) => data.sessions, { on: ofLists });
  if (!pages.data || (pages.stale && pages.total === 0)) return <Pending query={pages} />;
  if (pages.total === 0) {
    return search ? (
      <Empty icon={SearchX} title="No session matches">
        Each word must be in its title.
      </Empty>
    ) : (
      <Empty icon={MessagesSquare} title="No sessions yet">
        A session is one conversation with an agent. Start a task, or bring your past ones in with{" "}
        <code>errand import</code>.
      </Empty>
    );
  }
  return (
    <>
      <ul className={styles.list} aria-label="Sessions" aria-busy={pages.stale}>
        {pages.nodes.map((session) => (
          <Entry key={session.id} session={session} />
        ))}
      </ul>
      <More pages={pages} eager />
    </>
  );
}

function Entry({ session }: { session: SessionsEntryFragment }): ReactNode {
  const { id, bot, project, source, holdReason, currentExecution, createdAt } = session;
  const waiting = session.pretasks.filter(({ status }) => status === "PENDING").length;
  return (
    <li>
      <Link to={`/sessions/${id}`}>
        {currentExecution ? <LookIcon look={lookOf(currentExecution)} /> : <MessagesSquare />}
        <span className={styles.title}>
          <span className="truncate">{titleOf(session)}</span>
          {holdReason && (
            <Badge tone="amber" icon={CirclePause} title={holds[holdReason]}>
              Held
            </Badge>
          )}
          {waiting > 0 && <Badge>{number(waiting)} waiting</Badge>}
          {!isUnfinished(currentExecution) && <WorkBadge session={session} />}
        </span>
        <span className={styles.about}>
          <span className="truncate" title="Bot">
            {bot?.name}
          </span>
          <span className="truncate" title="Project">
            {project}
          </span>
          <span className="truncate" title="Source">
            {sources[source]}
          </span>
          <Time at={createdAt} />
        </span>
      </Link>
    </li>
  );
}

/** Lists the prompts whose diffs hold a file, or a file in a folder. */
export function TouchingList({ path, search }: { path: string; search: string }): ReactNode {
  const pages = usePages(SessionsTouchingDocument, { path, search: search || null }, (data) => data.subtasks, {
    on: ofDiffs,
  });
  if (!pages.data || (pages.stale && pages.total === 0)) return <Pending query={pages} />;
  if (pages.total === 0) {
    return (
      <Empty
        icon={FileSearch}
        title={search ? "No prompt with these words touched this path" : "No prompt touched this path"}
      >
        Give the name or the path of a file or a folder, such as <code>src/server.js</code>.
      </Empty>
    );
  }
  return (
    <>
      <ul className={styles.list} aria-label="Prompts" aria-busy={pages.stale}>
        {pages.nodes.map(({ id, index, prompt, timestamp, session }) => (
          <li key={id}>
            <Link to={`/sessions/${session.id}?${new URLSearchParams({ prompt: String(index + 1), file: path })}`}>
              <FileSearch />
              <span className={styles.title}>
                <span className="truncate">{headline(prompt)}</span>
                <Badge tone="teal">Prompt {index + 1}</Badge>
              </span>
              <span className={styles.about}>
                <span className={`${styles.wide} truncate`} title="Session">
                  {titleOf(session)}
                </span>
                <span className="truncate" title="Project">
                  {session.project}
                </span>
                <Time at={timestamp} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
      <More pages={pages} eager />
    </>
  );
}
