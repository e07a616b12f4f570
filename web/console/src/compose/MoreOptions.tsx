import { ChevronRight } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { fieldOf } from "../api/errors";
import { Field, Switch } from "../ui/Field";
import styles from "./compose.module.css";
import { foldedFields, reasonFor } from "./refusal";
import { type Part, secondsIn, type Unit } from "./values";

// The server checks this too, but its message would be in seconds.
const longestTimeout = 366 * secondsIn.days;

/** The options that most tasks leave at their defaults. It expands automatically to show an error in one of them. */
export function MoreOptions({ values, onChange, error }: Part): ReactNode {
  const { timeout } = values;
  const details = useRef<HTMLDetailsElement>(null);
  useLayoutEffect(() => {
    if (foldedFields.includes(fieldOf(error) ?? "")) details.current?.setAttribute("open", "");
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
            checked={values.worktree}
            onChange={(worktree) => onChange({ worktree })}
          />
          <p className="muted">Each run gets a branch of its own, with one commit for each prompt.</p>
        </div>
        <div className={styles.fields}>
          <div className={styles.timeout}>
            <Field label="Timeout" hint="Waiting does not count." error={reasonFor(error, "timeoutSeconds")}>
              <input
                type="number"
                required
                min={0}
                max={longestTimeout / secondsIn[timeout.unit]}
                step="any"
                value={timeout.amount}
                onChange={({ target }) => onChange({ timeout: { ...timeout, amount: target.value } })}
              />
            </Field>
            <select
              aria-label="Unit of the timeout"
              value={timeout.unit}
              onChange={({ target }) => onChange({ timeout: { ...timeout, unit: target.value as Unit } })}
            >
              {Object.keys(secondsIn).map((unit) => (
                <option key={unit}>{unit}</option>
              ))}
            </select>
          </div>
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
        </div>
      </div>
    </details>
  );
}
