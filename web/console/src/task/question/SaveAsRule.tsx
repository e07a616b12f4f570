import { type ReactNode, useState } from "react";
import type { PanelQuestionFragment, RuleScope } from "../../api/generated";
import styles from "../../rules/Rules.module.css";
import { RuleText } from "../../rules/RuleText";
import { Choice } from "../../settings/Choice";
import { FormDialog } from "../../settings/FormDialog";

interface Props {
  question: PanelQuestionFragment;
  pending: boolean;
  onSave: (scope: RuleScope) => unknown;
  onClose: () => void;
}

/** Shows the rules that saving an answer would add, and asks where they should apply. */
export function SaveAsRule({ question: { suggestedRules, execution }, pending, onSave, onClose }: Props): ReactNode {
  const { project } = execution.session;
  const [scope, setScope] = useState<RuleScope>(project === null ? "WORKSPACE" : "PROJECT");
  const scopes = {
    PROJECT: { label: "This project", hint: `Every bot's work in “${project}”.` },
    WORKSPACE: { label: "The whole workspace", hint: "Every bot's work in every project." },
  };
  return (
    <FormDialog
      title="Allow and save as a rule"
      verb="Allow and save"
      pending={pending}
      error={undefined}
      onSubmit={() => onSave(scope)}
      onClose={onClose}
    >
      <p>This allows the request, and adds {suggestedRules.length === 1 ? "this rule" : "these rules"}:</p>
      <ul className={styles.stack} aria-label="Rules to add">
        {suggestedRules.map((rule) => (
          <li key={`${rule.kind} ${rule.pattern}`}>
            <RuleText rule={{ ...rule, effect: "ALLOW" }} />
          </li>
        ))}
      </ul>
      {suggestedRules.some(({ kind }) => kind === "COMMAND") && (
        <p className="muted">A rule for a command also covers it with more arguments.</p>
      )}
      {project === null ? (
        <p className="muted">This work has no project, so this applies in the whole workspace.</p>
      ) : (
        <Choice label="Applies in" value={scope} options={scopes} onChange={setScope} />
      )}
    </FormDialog>
  );
}
