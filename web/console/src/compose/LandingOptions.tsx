import type { ReactNode } from "react";
import { reasonFor } from "../api/errors";
import { Field, Switch } from "../ui/Field";
import { Section } from "../ui/Page";
import styles from "./compose.module.css";
import type { Bots, Part, Values } from "./values";

const hints: Record<Values["land"], string> = {
  NEVER: "The work waits in the inbox for you.",
  MERGE: "The base moves only if the checks pass there.",
  PUSH: "The runner pushes with its own credentials.",
  PR: "Its failed statuses and reviews go to the agent.",
};

/** What a task's work starts from, and how it lands without a person. */
export function LandingOptions({ values, onChange, error, bots }: Part & { bots: Bots }): ReactNode {
  return (
    <Section title="Landing" hint="What happens to the work once its queue is done and its checks pass.">
      <div className={styles.fields}>
        <Field label="Land" hint={hints[values.land]} error={reasonFor(error, "land")}>
          <select value={values.land} onChange={({ target }) => onChange({ land: target.value as Values["land"] })}>
            <option value="NEVER">Never by itself</option>
            <option value="MERGE">Merge into the base</option>
            <option value="PUSH">Push the branch</option>
            <option value="PR">Open a pull request</option>
          </select>
        </Field>
        <Field label="Base" hint="Such as main, origin/main or a task's id." error={reasonFor(error, "base")}>
          <input
            autoCapitalize="none"
            spellCheck={false}
            placeholder="What is checked out"
            value={values.base}
            onChange={({ target }) => onChange({ base: target.value })}
          />
        </Field>
        <Field label="Reviewer" hint="It must approve the work first." error={reasonFor(error, "reviewerId")}>
          <select value={values.reviewerId} onChange={({ target }) => onChange({ reviewerId: target.value })}>
            <option value="">Nobody</option>
            {bots
              .filter(({ id, archivedAt }) => id === values.reviewerId || (id !== values.botId && !archivedAt))
              .map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
          </select>
        </Field>
        <Field label="Max rounds" hint="Of work on a review's comments." error={reasonFor(error, "maxRounds")}>
          <input
            type="number"
            required
            min={0}
            max={50}
            value={values.maxRounds}
            onChange={({ target }) => onChange({ maxRounds: target.value })}
          />
        </Field>
      </div>
      {values.land === "MERGE" && (
        <Switch
          label="Squash: merge as one commit"
          checked={values.squash}
          onChange={(squash) => onChange({ squash })}
        />
      )}
    </Section>
  );
}
