import { Archive, Hourglass, SearchX } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { BotsOneDocument, BotsReleaseDocument } from "../api/generated";
import { useLive } from "../api/live";
import { reread } from "../settings/reread";
import { CapReached, DailyCap } from "../spending/DailyCap";
import { NewTask, TaskBrowser } from "../tasks/TaskBrowser";
import { WithPanel } from "../tasks/WithPanel";
import { Notice } from "../ui/Badge";
import { Button, ButtonLink } from "../ui/Button";
import { Page } from "../ui/Page";
import { Empty, Loading, Pending } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { BotActions } from "./BotActions";
import { BotBadge } from "./BotBadge";
import styles from "./Bots.module.css";
import { Runners } from "./Runners";
import { type Bot, readBotsEvery } from "./state";

const DocumentEditor = lazy(async () => ({ default: (await import("../documents/DocumentEditor")).DocumentEditor }));

const parent = { to: "/bots", label: "Bots" };

export default function BotPage({ botId, tab, taskId }: { botId: string; tab?: string; taskId?: string }): ReactNode {
  const { canAct } = useViewer();
  const current = tab === "instructions" || tab === "runners" || tab === "spending" ? tab : "tasks";
  const every = current === "runners" ? readBotsEvery.awaited : readBotsEvery.list;
  const query = useLive(BotsOneDocument, { id: botId }, { every, on: ({ type }) => type === "ExecutionFinished" });
  const bot = query.data?.bot;
  if (!bot) {
    const back = <ButtonLink to="/bots">Go to bots</ButtonLink>;
    return (
      <Page title="Bot" parent={parent}>
        {query.data ? <Empty icon={SearchX} title="There is no such bot" action={back} /> : <Pending query={query} />}
      </Page>
    );
  }

  const path = `/bots/${bot.id}`;
  const labels = {
    tasks: "Tasks",
    instructions: "Instructions",
    runners: bot.endpoint ? "Endpoint" : "Runners",
    spending: "Spending",
  };
  const tabs = Object.entries(labels).map(([to, label]) => ({ to: `${path}/${to}`, label, current: to === current }));
  const capped = current !== "spending" && bot.dailyCap?.isReached && <CapReached cap={bot.dailyCap} />;
  const notice = bot.archivedAt || bot.heldUntil ? <BotNotice bot={bot} /> : capped;
  return (
    <WithPanel path={`${path}/tasks`} taskId={current === "tasks" ? taskId : undefined}>
      <Page
        title={bot.name}
        parent={parent}
        beside={
          <span className={`${styles.buttons} ${styles.beside}`}>
            <BotBadge bot={bot} />
          </span>
        }
        actions={
          <>
            <BotActions bot={bot} />
            {canAct && !bot.archivedAt && <NewTask botId={bot.id} />}
          </>
        }
        bar={<Tabs label="Bot" tabs={tabs} />}
        layout={current === "tasks" ? "fill" : "column"}
      >
        {current === "tasks" ? (
          <div className={styles.tasks}>
            {notice && <div className={styles.notices}>{notice}</div>}
            <TaskBrowser path={`${path}/tasks`} botId={bot.id} taskId={taskId} />
          </div>
        ) : (
          notice
        )}
        {current === "instructions" && (
          <Suspense fallback={<Loading />}>
            <div className={styles.stack}>
              <p className="muted">The agent gets these before each task's own instructions.</p>
              <DocumentEditor documentId={bot.document.id} />
            </div>
          </Suspense>
        )}
        {current === "runners" && <Runners bot={bot} />}
        {current === "spending" && <DailyCap cap={bot.dailyCap} botId={bot.id} onSaved={() => reread(query)} />}
      </Page>
    </WithPanel>
  );
}

/** Says why a bot starts no work. */
function BotNotice({ bot }: { bot: Bot }): ReactNode {
  const { isAdmin } = useViewer();
  const { run, pending } = useAction(BotsReleaseDocument);
  if (bot.archivedAt) return <Notice icon={Archive}>This bot is archived, and takes no more work.</Notice>;
  if (!bot.heldUntil) return null;
  const release = isAdmin && (
    <Button small pending={pending} onClick={() => run({ id: bot.id })}>
      Release
    </Button>
  );
  return (
    <Notice tone="amber" icon={Hourglass} action={release}>
      Its quota is spent. None of its work starts before <Time at={bot.heldUntil} />.
    </Notice>
  );
}
