import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { type RuleFieldsFragment, RulesAddDocument, RulesOfProjectDocument } from "../api/generated";
import { useLive } from "../api/live";
import { EffectBadge, Pattern, RuleText, scopeOf } from "../rules/RuleText";
import { every, reread } from "../settings/reread";
import { Button } from "../ui/Button";
import { FormError } from "../ui/Field";
import { keepFocus } from "../ui/focus";
import { Rows } from "../ui/Page";
import { toast } from "../ui/Toasts";
import { isLocalPort, ruleForHost } from "./hostRules";
import styles from "./Sandbox.module.css";

const shownAtFirst = 5;

interface Props {
  hosts: string[];
  /** The session's project. Without one, a host is allowed for the whole workspace. */
  project: string | null;
}

/** Lists the hosts that an execution's sandbox refused, each with the rule that now covers it or a way to allow it. */
export function BlockedHosts({ hosts, project }: Props): ReactNode {
  const { isAdmin } = useViewer();
  const query = useLive(RulesOfProjectDocument, { project: project ?? "" }, { every });
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? hosts : hosts.slice(0, shownAtFirst);
  const remedy = isAdmin
    ? `Allow adds a rule for ${scopeOf(project)}.`
    : "Ask an admin of this workspace to allow one.";
  return (
    <div ref={keepFocus} className={styles.hosts}>
      <p className="muted">The sandbox refused these connections. {remedy}</p>
      <Rows label="Blocked hosts">
        {shown.map((host) => (
          <Host key={host} host={host} project={project} rules={query.data?.rules} onAllowed={() => reread(query)} />
        ))}
      </Rows>
      {!query.data && <FormError error={query.error} />}
      {shown.length < hosts.length && (
        <Button variant="quiet" small onClick={() => setShowsAll(true)}>
          Show all {hosts.length} hosts
        </Button>
      )}
    </div>
  );
}

function Host({
  host,
  project,
  rules,
  onAllowed,
}: {
  host: string;
  project: string | null;
  /** Undefined until they have been read. */
  rules: RuleFieldsFragment[] | undefined;
  onAllowed: () => Promise<void>;
}): ReactNode {
  const { isAdmin } = useViewer();
  const add = useAction(RulesAddDocument);
  const rule = rules && ruleForHost(rules, host);

  async function allow(): Promise<void> {
    if (!(await add.run({ input: { effect: "ALLOW", kind: "HOST", pattern: host, project } }))) return;
    toast(`${host} is allowed ${isLocalPort(host) ? "from the next prompt" : "from now on"}.`);
    await onAllowed();
  }

  return (
    <li>
      <div>
        <Pattern text={host} />
        {rule && (
          <p className="muted">
            Rule: <RuleText rule={rule} /> in {scopeOf(rule.project)}.
            {rule.effect === "ALLOW" && isLocalPort(host) && " A local port opens when the next prompt starts."}
          </p>
        )}
      </div>
      {rule && <EffectBadge effect={rule.effect} />}
      {rules && !rule && isAdmin && (
        <Button small aria-label={`Allow ${host}`} pending={add.pending} onClick={allow}>
          Allow
        </Button>
      )}
    </li>
  );
}
