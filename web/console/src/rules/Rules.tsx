import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { RulesListDocument, type RulesListQuery, RulesRemoveDocument } from "../api/generated";
import { useLive } from "../api/live";
import { every, reread } from "../settings/reread";
import settings from "../settings/Settings.module.css";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Rows, Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { RuleDialog } from "./RuleDialog";
import styles from "./Rules.module.css";
import { effects, RuleText, scopeOf } from "./RuleText";

type Rule = RulesListQuery["rules"][number];

/** The settings page for rules. Everyone reads it, and admins add and remove rules. */
export function Rules(): ReactNode {
  const { isAdmin } = useViewer();
  const query = useLive(RulesListDocument, {}, { every });
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<Rule>();
  const changed = (): Promise<void> => reread(query);
  if (!query.data) return <Pending query={query} />;

  const { rules } = query.data;
  const added = Object.keys(effects).flatMap((effect) =>
    rules.filter((rule) => !rule.isBuiltIn && rule.effect === effect),
  );
  const builtIn = rules.filter((rule) => rule.isBuiltIn);
  return (
    <>
      <Section
        title="Rules"
        hint="What agents may run and connect to. If several rules match, deny wins, then ask, then allow."
        actions={
          isAdmin && (
            <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
              New rule
            </Button>
          )
        }
      >
        {added.length === 0 ? (
          <p className={settings.none}>No rules have been added.</p>
        ) : (
          <Rows label="Rules">
            {added.map((rule) => (
              <Row key={rule.id} rule={rule} onRemove={isAdmin ? () => setRemoving(rule) : undefined} />
            ))}
          </Rows>
        )}
        {!isAdmin && <p className="muted">Only an admin can add or remove a rule.</p>}
      </Section>
      <Section
        title="Built-in rules"
        hint="They guard what Undo cannot bring back. They cannot be removed, but an allow rule overrides them."
      >
        <Rows label="Built-in rules">
          {builtIn.map((rule) => (
            <Row key={rule.id} rule={rule} />
          ))}
        </Rows>
      </Section>
      {adding && <RuleDialog onAdded={changed} onClose={() => setAdding(false)} />}
      {removing && <ConfirmRemoval rule={removing} onRemoved={changed} onClose={() => setRemoving(undefined)} />}
    </>
  );
}

function Row({ rule, onRemove }: { rule: Rule; onRemove?: () => void }): ReactNode {
  const { tone, icon: Icon } = effects[rule.effect];
  return (
    <li>
      <div className={styles.rule} data-tone={tone}>
        <Icon />
        <p>
          <RuleText rule={rule} />
        </p>
        {!rule.isBuiltIn && (
          <p className={settings.facts}>
            <span>In {scopeOf(rule.project)}</span>
            {rule.createdAt && (
              <span>
                Added {rule.createdBy && `by ${rule.createdBy.name} `}
                <Time at={rule.createdAt} />
              </span>
            )}
          </p>
        )}
      </div>
      {rule.isBuiltIn && <Badge>Built in</Badge>}
      {onRemove && (
        <Button small aria-label={`Remove the rule for ${rule.pattern}`} onClick={onRemove}>
          Remove
        </Button>
      )}
    </li>
  );
}

function ConfirmRemoval({
  rule,
  onRemoved,
  onClose,
}: {
  rule: Rule;
  onRemoved: () => Promise<void>;
  onClose: () => void;
}): ReactNode {
  const remove = useAction(RulesRemoveDocument);
  async function confirm(): Promise<boolean> {
    const removed = await remove.run({ id: rule.id });
    void onRemoved();
    return Boolean(removed);
  }
  return (
    <Confirm title="Remove this rule?" verb="Remove" pending={remove.pending} onConfirm={confirm} onClose={onClose}>
      <RuleText rule={rule} /> in {scopeOf(rule.project)}
    </Confirm>
  );
}
