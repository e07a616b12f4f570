import type { ReactNode } from "react";
import { reasonFor } from "../api/errors";
import { Field } from "../ui/Field";
import styles from "./compose.module.css";
import type { Part } from "./values";

/** What each run of a task gets, and when one is needed. */
export function RunOptions({ values, onChange, error }: Part): ReactNode {
  const name = (field: "model" | "condition" | "variables", placeholder: string) => (
    <input
      autoCapitalize="none"
      spellCheck={false}
      placeholder={placeholder}
      value={values[field]}
      onChange={({ target }) => onChange({ [field]: target.value })}
    />
  );
  return (
    <>
      <div className={styles.fields}>
        <Field label="Model" hint="For Claude Code and ACP agents." error={reasonFor(error, "model")}>
          {name("model", "The agent's own")}
        </Field>
        <Field label="Child tasks" hint="How many the agent may create." error={reasonFor(error, "maxChildren")}>
          <input
            type="number"
            required
            min={0}
            max={50}
            value={values.maxChildren}
            onChange={({ target }) => onChange({ maxChildren: target.value })}
          />
        </Field>
        <Field
          label="Only if"
          hint="For runs that nobody starts by hand: changed, or a name from errand.yaml."
          error={reasonFor(error, "condition")}
        >
          {name("condition", "Always")}
        </Field>
        <Field label="Variables" hint="Names of those that the runner offers." error={reasonFor(error, "variables")}>
          {name("variables", "None")}
        </Field>
      </div>
      <Field
        label="Parameters"
        hint="One on each line, as name or name=default. The prompts use them as {{name}}."
        error={reasonFor(error, "parameters") ?? reasonFor(error, "arguments")}
      >
        <textarea
          rows={2}
          autoCapitalize="none"
          spellCheck={false}
          value={values.parameters}
          onChange={({ target }) => onChange({ parameters: target.value })}
        />
      </Field>
    </>
  );
}
