import { Switch as BaseSwitch } from "@base-ui/react/switch";
import { TriangleAlert } from "lucide-react";
import { cloneElement, type ReactElement, type ReactNode, useId } from "react";
import { messageOf } from "../api/errors";
import { Notice } from "./Badge";
import styles from "./Field.module.css";

interface Control {
  id?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

/** Labels one input, select or textarea, and says what is wrong with it. */
export function Field({
  label,
  hint,
  error,
  children,
}: {
  label: string;
  hint?: ReactNode;
  error?: string;
  children: ReactElement<Control>;
}): ReactNode {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className={styles.field}>
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, {
        id,
        "aria-describedby": note ? `${id}-note` : undefined,
        "aria-invalid": Boolean(error),
      })}
      {note && (
        <p id={`${id}-note`} className={error ? styles.error : styles.hint} role={error ? "alert" : undefined}>
          {note}
        </p>
      )}
    </div>
  );
}

/** Shows why a form was refused, if it was. */
export function FormError({ error }: { error: unknown }): ReactNode {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="red" icon={TriangleAlert}>
        {messageOf(error)}
      </Notice>
    </div>
  );
}

export function Switch({
  label,
  checked,
  disabled,
  onChange,
}: {
  label: string;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the switch holds an input
    <label className={styles.toggle}>
      <BaseSwitch.Root className={styles.track} checked={checked} disabled={disabled} onCheckedChange={onChange}>
        <BaseSwitch.Thumb className={styles.thumb} />
      </BaseSwitch.Root>
      {label}
    </label>
  );
}

/** A choice among a few options that are all in view. */
export function Segments<Value extends string>({
  label,
  value,
  options,
  onChange,
}: {
  label: string;
  value: Value;
  options: Record<Value, string>;
  onChange: (value: Value) => void;
}): ReactNode {
  const name = useId();
  return (
    <div className={styles.segments} role="radiogroup" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}
