import { lazy, type ReactNode, Suspense } from "react";
import { useViewer } from "../account/viewer";
import { BotsAllDocument, TasksCountsDocument } from "../api/generated";
import { useLive } from "../api/live";
import { canWork, readBotsEvery } from "../bots/state";
import { useAddress } from "../ui/address";
import { Page } from "../ui/Page";
import { Loading } from "../ui/States";
import { movesTask } from "./groups";
import { NewTask, TaskBrowser } from "./TaskBrowser";
import styles from "./Tasks.module.css";
import { WithPanel } from "./WithPanel";

const Welcome = lazy(() => import("../bots/Welcome"));

export function TasksPage({ taskId }: { taskId?: string }): ReactNode {
  const { canAct } = useViewer();
  const { params, replace } = useAddress();
  const botId = params.get("bot") || undefined;
  const all = useLive(BotsAllDocument, {}, { every: readBotsEvery.list });
  const bots = all.data?.bots ?? [];
  const active = bots.filter((bot) => !bot.archivedAt);
  const idle = Boolean(all.data) && !bots.some(canWork);
  const counts = useLive(TasksCountsDocument, { filter: {} }, { on: movesTask, skip: !idle }).data?.taskCounts;
  const isNew = idle && (bots.length === 0 || (counts && counts.inProgress + counts.upcoming + counts.finished === 0));

  const actions = (
    <>
      {(botId || (bots.length > 1 && !isNew)) && (
        <select
          className={styles.bots}
          aria-label="Filter by bot"
          value={botId ?? ""}
          onChange={(event) => replace({ bot: event.target.value })}
        >
          <option value="">All bots</option>
          {[...active, ...bots.filter((bot) => bot.archivedAt)].map((bot) => (
            <option key={bot.id} value={bot.id}>
              {bot.archivedAt ? `${bot.name} (archived)` : bot.name}
            </option>
          ))}
          {botId && all.data && !bots.some((bot) => bot.id === botId) && <option value={botId}>Unknown bot</option>}
        </select>
      )}
      {canAct && active.length > 0 && <NewTask botId={active.find((bot) => bot.id === botId)?.id} />}
    </>
  );
  return (
    <WithPanel path="/tasks" taskId={taskId}>
      <Page title="Tasks" layout={isNew ? "column" : "fill"} actions={actions}>
        {isNew ? (
          <Suspense fallback={<Loading />}>
            <Welcome />
          </Suspense>
        ) : (
          <TaskBrowser path="/tasks" botId={botId} taskId={taskId} />
        )}
      </Page>
    </WithPanel>
  );
}
