import { SearchX } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { Redirect, Route, Switch } from "wouter";
import { TasksPage } from "./tasks/TasksPage";
import { ButtonLink } from "./ui/Button";
import { Page } from "./ui/Page";
import { Empty } from "./ui/States";

const TaskFormPage = lazy(() => import("./compose/TaskFormPage"));
const WorkPage = lazy(() => import("./task/WorkPage"));
const DocumentPage = lazy(() => import("./documents/DocumentPage"));
const InboxPage = lazy(() => import("./inbox/InboxPage"));
const ReportPage = lazy(() => import("./report/ReportPage"));
const BotsPage = lazy(() => import("./bots/BotsPage"));
const BotPage = lazy(() => import("./bots/BotPage"));
const SessionsPage = lazy(() => import("./sessions/SessionsPage"));
const SessionPage = lazy(() => import("./sessions/SessionPage"));
const UsagePage = lazy(() => import("./usage/UsagePage"));
const SettingsPage = lazy(() => import("./settings/SettingsPage"));

/** Every page, by its URL. Notifications link to tasks, sessions and bots, so those URLs never change. */
export function Routes(): ReactNode {
  return (
    <Switch>
      <Route path="/">
        <Redirect to="/tasks" replace />
      </Route>
      <Route path="/tasks/new">
        <TaskFormPage />
      </Route>
      <Route path="/tasks/:id/edit">{({ id }) => <TaskFormPage key={id} taskId={id} />}</Route>
      <Route path="/tasks/:id/work">{({ id }) => <WorkPage key={id} taskId={id} />}</Route>
      <Route path="/tasks/:id?">{({ id }) => <TasksPage taskId={id} />}</Route>
      <Route path="/documents/:id">{({ id }) => <DocumentPage key={id} documentId={id} />}</Route>
      <Route path="/inbox">
        <InboxPage />
      </Route>
      <Route path="/report">
        <ReportPage />
      </Route>
      <Route path="/bots">
        <BotsPage />
      </Route>
      <Route<{ id: string; tab?: string; taskId?: string }> path="/bots/:id/:tab?/:taskId?">
        {({ id, tab, taskId }) => <BotPage key={id} botId={id} tab={tab} taskId={taskId} />}
      </Route>
      <Route path="/sessions">
        <SessionsPage />
      </Route>
      <Route path="/sessions/:id">{({ id }) => <SessionPage key={id} sessionId={id} />}</Route>
      <Route path="/usage">
        <UsagePage />
      </Route>
      <Route path="/settings/:tab?">{({ tab }) => <SettingsPage tab={tab} />}</Route>
      <Route>
        <Page title="Not found">
          <Empty
            icon={SearchX}
            title="There is no such page"
            action={<ButtonLink to="/tasks">Go to tasks</ButtonLink>}
          />
        </Page>
      </Route>
    </Switch>
  );
}
