import {
  Bot,
  Coins,
  Folder,
  GitBranch,
  Import,
  ListTodo,
  type LucideIcon,
  MessagesSquare,
  Server,
  SquareTerminal,
  Trash2,
} from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import {
  SessionDeleteDocument,
  SessionDeleteTaskDocument,
  type SessionFactsFragment,
  SessionReleaseDocument,
} from "../api/generated";
import { Button, ButtonLink } from "../ui/Button";
import { CopyButton } from "../ui/Copyable";
import { Confirm } from "../ui/Dialog";
import { keepFocus } from "../ui/focus";
import { dollars, number, tokens } from "../ui/format";
import styles from "./Facts.module.css";
import { isUnfinished, sources } from "./words";

interface Props {
  session: SessionFactsFragment;
}

function Fact({
  icon: Icon,
  name,
  title = name,
  children,
}: {
  icon: LucideIcon;
  name: string;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li title={title}>
      <Icon />
      <span className="unseen">{name}: </span>
      {children}
    </li>
  );
}

/** Says who runs a session, where, and what it has used. */
export function Facts({ session }: Props): ReactNode {
  const { bot, project, source, worktree, branch, baseCommit, runner, isInTerminal, usage } = session;
  const { canAct } = useViewer();
  const shownBranch = useRef<HTMLElement>(null);
  const used = usage.inputTokens + usage.outputTokens + usage.cacheWriteTokens;
  const parts = `${number(usage.inputTokens)} in, ${number(usage.outputTokens)} out, ${number(usage.cacheWriteTokens)} written to the cache, and ${number(usage.cacheReadTokens)} read from it besides`;
  return (
    <ul ref={keepFocus} className={styles.facts} aria-label="About the session">
      {bot && (
        <Fact icon={Bot} name="Bot">
          <Link to={`/bots/${bot.id}`} className="truncate">
            {bot.name}
          </Link>
        </Fact>
      )}
      {source !== "ERRAND" && (
        <Fact icon={Import} name="Source">
          {source === "CLINE" ? sources[source] : `From ${sources[source]}`}
        </Fact>
      )}
      {project && (
        <Fact icon={Folder} name="Project">
          <span className="truncate">{project}</span>
        </Fact>
      )}
      {worktree && (
        <Fact icon={GitBranch} name="Worktree">
          <span className="truncate">
            {branch ? (
              <>
                <code ref={shownBranch}>{branch}</code> in its own worktree
              </>
            ) : (
              "In its own worktree"
            )}
            {baseCommit && (
              <>
                , from <code>{baseCommit.slice(0, 7)}</code>
              </>
            )}
          </span>
          {branch && <CopyButton text={branch} shown={shownBranch} label="Copy the branch" />}
        </Fact>
      )}
      {(isInTerminal || runner) && (
        <Fact icon={isInTerminal ? SquareTerminal : Server} name="Runner">
          <span className="truncate">{isInTerminal ? "Open in a terminal" : runner?.name}</span>
          {canAct && <Release session={session} />}
        </Fact>
      )}
      <Fact icon={Coins} name="Usage" title={parts}>
        {tokens(used)}
        {usage.costUsd !== null ? ` · ${dollars(usage.costUsd)}` : used > 0 && " · no cost reported"}
      </Fact>
    </ul>
  );
}

function Release({ session }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  const release = useAction(SessionReleaseDocument);
  return (
    <>
      <Button small onClick={() => setAsking(true)}>
        Release
      </Button>
      {asking && (
        <Confirm
          title="Release this session?"
          verb="Release"
          pending={release.pending}
          onConfirm={() => release.run({ id: session.id })}
          onClose={() => setAsking(false)}
        >
          {session.isInTerminal
            ? "Do this if its terminal is gone. The queue then no longer waits for that terminal."
            : `Do this if ${session.runner?.name} is gone for good. Any other runner may then take the next prompt, in a fresh conversation. It will not have the files that the earlier prompts changed, and cannot undo them. The diffs stay: to take the files along, download the full diff as a patch.`}
        </Confirm>
      )}
    </>
  );
}

export function SessionActions({ session }: Props): ReactNode {
  const { task } = session;
  const { canAct } = useViewer();
  const [, navigate] = useLocation();
  const [asking, setAsking] = useState(false);
  const deleteSession = useAction(SessionDeleteDocument);
  const deleteTask = useAction(SessionDeleteTaskDocument);
  async function remove(): Promise<void> {
    const gone = await (task ? deleteTask.run({ id: task.id }) : deleteSession.run({ id: session.id }));
    if (gone) navigate(task ? "/tasks" : "/sessions", { replace: true });
  }
  return (
    <>
      {task && (
        <>
          <ButtonLink to={`/tasks/${task.id}`} icon={ListTodo}>
            Overview
          </ButtonLink>
          <ButtonLink
            to={`/tasks/${task.id}?view=channel${session.currentExecution ? `&execution=${session.currentExecution.id}` : ""}`}
            icon={MessagesSquare}
            label="Channel"
          />
        </>
      )}
      {canAct && !isUnfinished(session.currentExecution) && (
        <Button icon={Trash2} label={task ? "Delete task" : "Delete session"} onClick={() => setAsking(true)} />
      )}
      {asking && (
        <Confirm
          title={task ? "Delete this task?" : "Delete this session?"}
          verb={task ? "Delete task" : "Delete"}
          pending={deleteSession.pending || deleteTask.pending}
          onConfirm={remove}
          onClose={() => setAsking(false)}
        >
          {task
            ? `This deletes “${task.title}” with all its runs, its schedule and its deliverables.`
            : "This deletes its prompts, messages and diffs."}{" "}
          The project's files stay as they are.
        </Confirm>
      )}
    </>
  );
}
