import type { ReactNode } from "react";
import { Redirect } from "wouter";
import { useViewer } from "../account/viewer";
import { BotList } from "../bots/BotList";
import { Rules } from "../rules/Rules";
import { WorkspaceCap } from "../spending/DailyCap";
import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { Account } from "./Account";
import { Members } from "./Members";
import { Tokens } from "./Tokens";
import { Webhooks } from "./Webhooks";

const tabs = [
  { name: "account", label: "Account", Content: Account },
  { name: "members", label: "Members", Content: Members },
  { name: "bots", label: "Bots", Content: BotList, forAdmins: true },
  { name: "rules", label: "Rules", Content: Rules },
  { name: "spending", label: "Spending", Content: WorkspaceCap },
  { name: "tokens", label: "Tokens", Content: Tokens },
  { name: "webhooks", label: "Webhooks", Content: Webhooks, forAdmins: true },
];

export default function SettingsPage({ tab = "account" }: { tab?: string }): ReactNode {
  const { isAdmin } = useViewer();
  const offered = tabs.filter(({ forAdmins }) => isAdmin || !forAdmins);
  const current = offered.find(({ name }) => name === tab);
  if (!current) return <Redirect to="/settings" replace />;
  const links = offered.map(({ name, label }) => ({ to: `/settings/${name}`, label, current: name === tab }));
  return (
    <Page title="Settings" bar={<Tabs label="Settings" tabs={links} />}>
      <current.Content />
    </Page>
  );
}
