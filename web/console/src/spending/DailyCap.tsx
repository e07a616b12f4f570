import { Coins, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { type DailyCapFieldsFragment, SpendingOfWorkspaceDocument } from "../api/generated";
import { useLive } from "../api/live";
import { every, reread } from "../settings/reread";
import settings from "../settings/Settings.module.css";
import { Notice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { count, dollars, number } from "../ui/format";
import { Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { CapDialog } from "./CapDialog";
import styles from "./DailyCap.module.css";

export function WorkspaceCap(): ReactNode {
  const query = useLive(SpendingOfWorkspaceDocument, {}, { every, on: ({ type }) => type === "ExecutionFinished" });
  if (!query.data) return <Pending query={query} />;
  return <DailyCap cap={query.data.viewer.workspace.dailyCap} onSaved={() => reread(query)} />;
}

interface Props {
  cap: DailyCapFieldsFragment | null;
  /** Without it, the cap is the workspace's. */
  botId?: string;
  onSaved: () => Promise<void>;
}

/** Shows a daily cap with today's spending, and lets an admin set it. */
export function DailyCap({ cap, botId, onSaved }: Props): ReactNode {
  const { isAdmin } = useViewer();
  const [editing, setEditing] = useState(false);
  const edit = isAdmin && (
    <Button icon={cap ? Pencil : Coins} onClick={() => setEditing(true)}>
      {cap ? "Change" : "Set a cap"}
    </Button>
  );
  const hint = botId ? (
    <>
      What this bot may spend in a day. <Link to="/settings/spending">The workspace's cap</Link> applies too.
    </>
  ) : (
    "What all bots together may spend in a day. A bot can have its own cap too."
  );
  return (
    <Section title="Daily cap" hint={hint} actions={edit}>
      {cap?.isReached && <CapReached cap={cap} />}
      {cap ? (
        <Spending cap={cap} />
      ) : (
        <p className={settings.none}>
          There is no cap. <Link to="/usage?show=cost">Usage</Link> shows what each day has cost.
        </p>
      )}
      {!isAdmin && <p className="muted">Only an admin can change this.</p>}
      {editing && <CapDialog cap={cap} botId={botId} onSaved={onSaved} onClose={() => setEditing(false)} />}
    </Section>
  );
}

export function CapReached({ cap }: { cap: DailyCapFieldsFragment }): ReactNode {
  return (
    <Notice tone="amber" icon={Coins}>
      The daily cap has been reached. Work waits until <Time at={cap.resetsAt} />, unless an admin raises the cap.
    </Notice>
  );
}

function Spending({ cap }: { cap: DailyCapFieldsFragment }): ReactNode {
  const { spentCostUsd, unpricedExecutions } = cap;
  const isUnpriced = spentCostUsd === 0 && unpricedExecutions > 0;
  const measures = [
    { label: "Cost today", spent: isUnpriced ? null : spentCostUsd, limit: cap.maxCostUsd, format: dollars },
    { label: "Tokens today", spent: cap.spentTokens, limit: cap.maxTokens, format: number },
  ];
  return (
    <>
      <dl className={styles.measures}>
        {measures.map(({ label, spent, limit, format }) => (
          <div key={label}>
            <dt className="muted">{label}</dt>
            <dd>
              <b>{spent === null ? "No cost reported" : format(spent)}</b>{" "}
              <span className="muted">{limit === null ? "with no limit" : `of ${format(limit)}`}</span>
              {limit !== null && spent !== null && (
                <span className={styles.bar} data-tone={spent >= limit ? "amber" : "blue"}>
                  <span style={{ width: `${Math.min(spent / limit, 1) * 100}%` }} />
                </span>
              )}
            </dd>
          </div>
        ))}
      </dl>
      <p className="muted">
        A day begins at midnight in {cap.timezone.replaceAll("_", " ")}.
        {unpricedExecutions > 0 &&
          ` ${count(unpricedExecutions, "execution")} reported no cost today. Only a limit on tokens counts those.`}
      </p>
    </>
  );
}
