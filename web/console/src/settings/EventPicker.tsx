import type { ReactNode } from "react";
import { Segments } from "../ui/Field";
import { groupsFor } from "./events";
import styles from "./Settings.module.css";

export interface Picked {
  all: boolean;
  /** These are kept while `all` is on, in case the person turns it off again. */
  types: string[];
}

export function EventPicker({
  value,
  saved,
  error,
  onChange,
}: {
  value: Picked;
  saved: string[];
  error?: string;
  onChange: (value: Picked) => void;
}): ReactNode {
  const { all, types } = value;
  const toggle = (type: string): void =>
    onChange({ all, types: types.includes(type) ? types.filter((each) => each !== type) : [...types, type] });
  return (
    <fieldset className={styles.group}>
      <legend>Events</legend>
      <Segments
        label="Events to send"
        value={all ? "all" : "some"}
        options={{ all: "All", some: types.length > 0 ? `Chosen (${types.length})` : "Chosen" }}
        onChange={(chosen) => onChange({ all: chosen === "all", types })}
      />
      {!all && (
        <div className={styles.events}>
          {groupsFor(saved).map(({ group, members }) => (
            <fieldset key={group}>
              <legend className="muted">{group}</legend>
              {members.map(({ type, label }) => (
                <label key={type} title={type}>
                  <input type="checkbox" checked={types.includes(type)} onChange={() => toggle(type)} />
                  {label}
                </label>
              ))}
            </fieldset>
          ))}
        </div>
      )}
      {error && (
        <p className={styles.error} role="alert">
          {error}
        </p>
      )}
    </fieldset>
  );
}
