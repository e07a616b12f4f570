import { ChevronRight } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { isAboutAny, reasonFor } from "../api/errors";
import { Field, Switch } from "../ui/Field";
import styles from "./compose.module.css";
import { RunOptions } from "./RunOptions";
import { foldedFields } from "./refusal";
import { type Length, needsWorktree, type Part, secondsIn, type Unit } from "./values";

/** The options that most tasks leave at their defaults. It expands automatically to show an error in one of them. */
export function MoreOptions({ values, onChange, error }: Part): ReactNode {
  const details = useRef<HTMLDetailsElement>(null);
  useLayoutEffect(() => {
    if (isAboutAny(error, foldedFields)) details.current?.setAttribute("open", "");
  }, [error]);
  return (
    <details
      ref={details}
      className={styles.more}
      onInvalidCapture={(event) => event.currentTarget.setAttribute("open", "")}
    >
      <summary>
        <ChevronRight />
        More options
      </summary>
      <div className={styles.stack}>
        <Field
          label="Description"
          hint="What it is about. Search looks here too."
          error={reasonFor(error, "description")}
        >
          <textarea
            rows={2}
            value={values.description}
            onChange={({ target }) => onChange({ description: target.value })}
          />
        </Field>
        <div>
          <Switch
            label="Work in a git worktree"
            checked={values.worktree || needsWorktree(values)}
            disabled={needsWorktree(values)}
            onChange={(worktree) => onChange({ worktree })}
          />
          <p className="muted">
            Each run gets a branch of its own, with one commit for each prompt.
            {needsWorktree(values) && " A base or a merge needs this."}
          </p>
        </div>
        <div className={styles.fields}>
          <LengthField
            label="Timeout"
            unitLabel="Unit of the timeout"
            hint="Waiting does not count."
            error={reasonFor(error, "timeoutSeconds")}
            value={values.timeout}
            onChange={(timeout) => onChange({ timeout })}
          />
          <Field label="Attempts" hint="For a failure that can be retried." error={reasonFor(error, "maxAttempts")}>
            <input
              type="number"
              required
              min={1}
              max={100}
              value={values.maxAttempts}
              onChange={({ target }) => onChange({ maxAttempts: target.value })}
            />
          </Field>
          <LengthField
            label="Wait for an answer"
            unitLabel="Unit of the wait"
            hint="Then the agent goes on without it."
            placeholder="No limit"
            error={reasonFor(error, "unansweredSeconds")}
            value={values.unanswered}
            onChange={(unanswered) => onChange({ unanswered })}
          />
          <Field
            label="Token budget"
            hint="Past it, a run asks whether to go on."
            error={reasonFor(error, "tokenBudget")}
          >
            <input
              type="number"
              min={1}
              max={Number.MAX_SAFE_INTEGER}
              placeholder="No limit"
              value={values.tokenBudget}
              onChange={({ target }) => onChange({ tokenBudget: target.value })}
            />
          </Field>
          <Field
            label="Cost limit"
            hint="In US dollars. Past it, a run asks too."
            error={reasonFor(error, "maxCostUsd")}
          >
            <input
              type="number"
              min={0}
              step="any"
              placeholder="No limit"
              value={values.maxCostUsd}
              onChange={({ target }) => onChange({ maxCostUsd: target.value })}
            />
          </Field>
        </div>
        <RunOptions values={values} onChange={onChange} error={error} />
      </div>
    </details>
  );
}

interface LengthProps {
  label: string;
  unitLabel: string;
  hint: string;
  /** What an empty amount means. Without it, an amount is required. */
  placeholder?: string;
  error: string | undefined;
  value: Length;
  onChange: (value: Length) => void;
}

function LengthField({ label, unitLabel, hint, placeholder, error, value, onChange }: LengthProps): ReactNode {
  return (
    <div className={styles.length}>
      <Field label={label} hint={hint} error={error}>
        <input
          type="number"
          required={!placeholder}
          placeholder={placeholder}
          min={0}
          step="any"
          value={value.amount}
          onChange={({ target }) => onChange({ ...value, amount: target.value })}
        />
      </Field>
      <select
        aria-label={unitLabel}
        value={value.unit}
        onChange={({ target }) => onChange({ ...value, unit: target.value as Unit })}
      >
        {Object.keys(secondsIn).map((unit) => (
          <option key={unit}>{unit}</option>
        ))}
      </select>
    </div>
  );
}
