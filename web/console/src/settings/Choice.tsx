import { type ReactNode, useId } from "react";
import styles from "./Settings.module.css";

/** A choice among options that each need a line of explanation. */
export function Choice<Value extends string>({
  label,
  value,
  options,
  onChange,
}: {
  label: string;
  value: Value;
  options: Record<Value, { label: string; hint: string }>;
  onChange: (value: Value) => void;
}): ReactNode {
  const name = useId();
  return (
    <fieldset className={styles.group}>
      <legend>{label}</legend>
      <div className={styles.choice}>
        {(Object.keys(options) as Value[]).map((option) => (
          <label key={option}>
            <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
            {options[option].label} <span className="muted">{options[option].hint}</span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
