import { Bot, Lock, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useViewer } from "../account/viewer";
import { ComposeBotsDocument, ComposeSavedDocument, type ComposeSavedQuery } from "../api/generated";
import { type Live, useLive } from "../api/live";
import { changesDocument } from "../documents/owner";
import { ButtonLink } from "../ui/Button";
import { Page } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { EditTask } from "./EditTask";
import { NewTask } from "./NewTask";

/** Creates a task, or edits the one with this id. */
export default function TaskFormPage({ taskId }: { taskId?: string }): ReactNode {
  const { canAct } = useViewer();
  const bots = useLive(ComposeBotsDocument, {}, { every: 10_000 });
  const saved: Live<ComposeSavedQuery> = useLive(
    ComposeSavedDocument,
    { id: taskId ?? "" },
    { skip: !taskId, on: (change) => changesDocument(change, saved.data?.task?.document.id, taskId) },
  );
  const task = taskId ? saved.data?.task : undefined;
  const toTasks = <ButtonLink to="/tasks">Go to tasks</ButtonLink>;

  function body(): ReactNode {
    if (!canAct) {
      return (
        <Empty icon={Lock} title="Viewers cannot change tasks" action={toTasks}>
          An admin can make you a member.
        </Empty>
      );
    }
    if (!bots.data) return <Pending query={bots} />;
    if (taskId && !saved.data) return <Pending query={saved} />;
    if (taskId && !task) return <Empty icon={SearchX} title="There is no such task" action={toTasks} />;
    const choices = bots.data.bots.filter((bot) => !bot.archivedAt || bot.id === task?.bot.id);
    if (task) return <EditTask task={task} bots={choices} refetch={saved.refetch} />;
    if (choices.length > 0) return <NewTask bots={choices} />;
    const toBots = (
      <ButtonLink variant="primary" to="/bots">
        Go to bots
      </ButtonLink>
    );
    return (
      <Empty icon={Bot} title="There is no bot yet" action={toBots}>
        A task needs a bot to do it.
      </Empty>
    );
  }

  return (
    <Page
      title={taskId ? "Edit task" : "New task"}
      parent={task ? { to: `/tasks/${task.id}`, label: task.title } : { to: "/tasks", label: "Tasks" }}
      layout="fill"
    >
      {body()}
    </Page>
  );
}
