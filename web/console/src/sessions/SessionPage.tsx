import { CirclePause, SearchX } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Redirect } from "wouter";
import { useEvery } from "../api/every";
import type { Change } from "../api/feed";
import { SessionDetailsDocument, SessionSubtasksDocument } from "../api/generated";
import { useLive } from "../api/live";
import { usePages } from "../api/pages";
import { hasLanding } from "../landing/words";
import { ReviewContext, useSessionReview } from "../review/review";
import { useSandboxLevelPolling } from "../sandbox/level";
import { useAddress } from "../ui/address";
import { Notice } from "../ui/Badge";
import { ButtonLink } from "../ui/Button";
import { useMedia } from "../ui/media";
import { Page } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { readWaitsEvery } from "../ui/waiting";
import { Facts, SessionActions } from "./Facts";
import { PromptList } from "./PromptList";
import { promptsOf, useSteps } from "./prompts";
import { Queue } from "./Queue";
import { Selected } from "./Selected";
import styles from "./SessionPage.module.css";
import { holds, titleOf, workUrl } from "./words";

const views = { prompts: "Prompts", queue: "Queue", diff: "Diff", landing: "Landing" };

interface Props {
  sessionId: string;
  /** Whether it is shown as a part of its task's page. */
  isUnderTask?: boolean;
  beside?: ReactNode;
}

export default function SessionPage({ sessionId: id, isUnderTask, beside }: Props): ReactNode {
  const parent = isUnderTask ? { to: "/tasks", label: "Tasks" } : { to: "/sessions", label: "Sessions" };
  const ofSession = (change: Change): boolean => change.sessionId === id;
  const ofTask = (change: Change): boolean => change.taskId !== undefined && change.taskId === session?.task?.id;
  const ofHistory = (change: Change): boolean => ofSession(change) && !change.type.startsWith("Pretask");
  const details = useLive(
    SessionDetailsDocument,
    { id },
    { on: (change): boolean => ofSession(change) || (ofTask(change) && change.type !== "MessageAdded") },
  );
  const session = details.data?.session;
  useEvery(readWaitsEvery, async () => session?.currentExecution?.waitingFor && details.refetch());
  const subtasks = usePages(SessionSubtasksDocument, { id }, (data) => data.session?.subtasks, {
    on: (change) =>
      ofHistory(change) || (ofTask(change) && /^(Execution|TaskStatus|HostBlocked|CheckUpdated)/.test(change.type)),
    all: true,
  });
  const prompts = useMemo(() => promptsOf(subtasks.nodes), [subtasks.nodes]);
  useSandboxLevelPolling(prompts.at(-1)?.execution, Boolean(session?.runner), subtasks.refetch);
  const { params, to } = useAddress();
  const prompt = prompts.find(({ number }) => String(number) === params.get("prompt"));
  const steps = useSteps(prompt, ofHistory);
  const review = useSessionReview(id);
  const narrow = useMedia("(width < 1100px)");

  // Only imported and terminal work has its home among the sessions.
  if (session?.task && session.source === "ERRAND" && !isUnderTask) {
    return <Redirect to={workUrl(session.task.id, id) + location.search.replace("?", "&")} replace />;
  }
  if (!session || !subtasks.data) {
    return (
      <Page title={isUnderTask ? "Task" : "Session"} parent={parent}>
        {session === null ? (
          <Empty
            icon={SearchX}
            title="There is no such session"
            action={<ButtonLink to="/sessions">Go to sessions</ButtonLink>}
          >
            It may have been deleted.
          </Empty>
        ) : (
          <Pending query={session ? subtasks : details} />
        )}
      </Page>
    );
  }

  // Nothing would ever run the queue of an imported session.
  const hasQueue = Boolean(session.bot) || session.isInTerminal || session.pretasks.length > 0;
  const asked = params.get("show") ?? (params.has("prompt") ? "diff" : "prompts");
  const view =
    asked === "landing" || (asked === "queue" && hasQueue)
      ? asked
      : ["diff", "changes", "messages"].includes(asked)
        ? "diff"
        : "prompts";
  const shows = (part: keyof typeof views): boolean => !narrow || view === part;
  const onlyMessages = !session.diff && !session.isInTerminal && prompts.length > 0 && !session.currentExecution;
  const opensOnPrompt = onlyMessages && !narrow && !params.has("prompt") && !params.has("show");
  const counts: Record<string, number> = { prompts: prompts.length, queue: session.pretasks.length };
  const tabs = Object.entries(views)
    .filter(([show]) => (show !== "queue" || hasQueue) && (show !== "landing" || hasLanding(session) || view === show))
    .map(([show, label]) => ({ to: to({ show }), label, current: show === view, count: counts[show] }));

  return (
    <Page
      title={titleOf(session)}
      parent={parent}
      beside={beside}
      layout="fill"
      actions={<SessionActions session={session} />}
      bar={narrow ? <Tabs label="Session" tabs={tabs} /> : <Facts session={session} />}
    >
      {opensOnPrompt && <Redirect to={to({ prompt: 1 })} replace />}
      {(shows("prompts") || shows("queue")) && (
        <div className={styles.side}>
          {narrow && shows("prompts") && (
            <div className={styles.facts}>
              <Facts session={session} />
              {session.holdReason && hasQueue && (
                <Notice
                  tone="amber"
                  icon={CirclePause}
                  action={
                    <ButtonLink small to={to({ show: "queue" })}>
                      Show the queue
                    </ButtonLink>
                  }
                >
                  {holds[session.holdReason]}
                </Notice>
              )}
            </div>
          )}
          {shows("prompts") && <PromptList session={session} prompts={prompts} steps={steps.steps} />}
          {shows("queue") && hasQueue && <Queue session={session} latest={prompts.at(-1)} />}
        </div>
      )}
      {(shows("diff") || shows("landing")) && (
        <ReviewContext value={review}>
          <Selected session={session} prompts={prompts} prompt={prompt} steps={steps} />
        </ReviewContext>
      )}
    </Page>
  );
}
