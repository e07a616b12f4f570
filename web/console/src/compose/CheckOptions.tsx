import type { ReactNode } from "react";
import { ComposeChecksDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Field, Segments } from "../ui/Field";
import { Section } from "../ui/Page";
import styles from "./compose.module.css";
import type { Part, Values } from "./values";

const choices = { ALL: "All", SOME: "Some", NONE: "None" };

/** Which of a project's checks run after each prompt, and what follows a failure. */
export function CheckOptions({ values, onChange, project }: Part & { project: string | undefined }): ReactNode {
  const { botId, checks } = values;
  const query = useLive(ComposeChecksDocument, { botId, project: project ?? "" }, { skip: !botId || !project });
  const offered = [...new Set(query.data?.bot?.runners.flatMap((runner) => runner.checks))];
  // A chosen check stays in the list even if no runner offers it now.
  const names = [...new Set([...offered, ...checks.names])];
  const toggle = (name: string): string[] =>
    checks.names.includes(name) ? checks.names.filter((each) => each !== name) : [...checks.names, name];
  return (
    <Section title="Checks" hint="They run after each prompt that changed files. A project names them in errand.yaml.">
      <Segments
        label="Checks to run"
        value={checks.choice}
        options={choices}
        onChange={(choice) => onChange({ checks: { ...checks, choice } })}
      />
      {checks.choice === "SOME" && names.length > 0 && (
        <fieldset className={styles.checks} aria-label="Chosen checks">
          {names.map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                required={checks.names.length === 0 && name === names[0]}
                ref={(box) => box?.setCustomValidity(box.required ? "Choose at least one check, or None." : "")}
                checked={checks.names.includes(name)}
                onChange={() => onChange({ checks: { ...checks, names: toggle(name) } })}
              />
              {name}
              {query.data && !offered.includes(name) && <span className="muted">(no runner has it now)</span>}
            </label>
          ))}
        </fieldset>
      )}
      {checks.choice === "SOME" && names.length === 0 && (
        <p className="muted">No runner of this bot has checks for this project. Until you choose some, all will run.</p>
      )}
      {checks.choice === "ALL" && offered.length > 0 && (
        <p className="muted">This project has {new Intl.ListFormat("en").format(offered)}.</p>
      )}
      <div className={styles.fields}>
        <Field label="Fix attempts" hint="How often a failed check or a conflict goes back to the agent.">
          <input
            type="number"
            required
            min={0}
            max={10}
            value={values.fixAttempts}
            onChange={({ target }) => onChange({ fixAttempts: target.value })}
          />
        </Field>
        {checks.choice !== "NONE" && (
          <Field label="If a check still fails">
            <select
              value={values.onCheckFailure}
              onChange={({ target }) => onChange({ onCheckFailure: target.value as Values["onCheckFailure"] })}
            >
              <option value="HOLD">Hold the queue for a person</option>
              <option value="UNDO">Undo the prompt and continue</option>
            </select>
          </Field>
        )}
      </div>
    </Section>
  );
}
