import type { ReactNode } from "react";
import { Redirect } from "wouter";
import { useViewer } from "../account/viewer";
import { BotList } from "../bots/BotList";
import { Rules } from "../rules/Rules";
import { WorkspaceCap } from "../spending/DailyCap";
import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { Account } from "./Account";
import { AuditLog } from "./AuditLog";
import { Members } from "./Members";
import { Tokens } from "./Tokens";
import { settingsTabs } from "./tabs";
import { Webhooks } from "./Webhooks";

const contents: Record<string, () => ReactNode> = {
  account: Account,
  members: Members,
  bots: BotList,
  rules: Rules,
  spending: WorkspaceCap,
  tokens: Tokens,
  webhooks: Webhooks,
  audit: AuditLog,
};

export default function SettingsPage({ tab = "account" }: { tab?: string }): ReactNode {
  const { isAdmin } = useViewer();
  const offered = settingsTabs.filter(({ forAdmins }) => isAdmin || !forAdmins);
  const Content = offered.some(({ name }) => name === tab) && contents[tab];
  if (!Content) return <Redirect to="/settings" replace />;
  const links = offered.map(({ name, label }) => ({ to: `/settings/${name}`, label, current: name === tab }));
  return (
    <Page title="Settings" bar={<Tabs label="Settings" tabs={links} />}>
      <Content />
    </Page>
  );
}
