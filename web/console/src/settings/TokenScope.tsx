import type { ReactNode } from "react";
import { reasonFor } from "../api/errors";
import type { CreateTokenInput } from "../api/generated";
import { Field, Switch } from "../ui/Field";
import styles from "./Settings.module.css";

export interface Scope {
  readOnly: boolean;
  /** Null stands for all. */
  botIds: string[] | null;
  /** Names, separated by commas. */
  projects: string;
}

export const wholeScope: Scope = { readOnly: false, botIds: null, projects: "" };

export function scopeInput({ readOnly, botIds, projects }: Scope): Pick<CreateTokenInput, keyof Scope> {
  const names = projects
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return { readOnly, botIds, projects: names.length > 0 ? names : null };
}

interface Props {
  value: Scope;
  bots: { id: string; name: string }[];
  error: unknown;
  onChange: (changed: Partial<Scope>) => void;
}

/** The fields that narrow a personal token. */
export function TokenScope({ value: { readOnly, botIds, projects }, bots, error, onChange }: Props): ReactNode {
  return (
    <>
      <Switch label="Read only" checked={readOnly} onChange={(on) => onChange({ readOnly: on })} />
      <Switch
        label="Only some bots"
        checked={botIds !== null}
        onChange={(on) => onChange({ botIds: on ? [] : null })}
      />
      {botIds && (
        <div className={styles.events}>
          <fieldset aria-label="Bots">
            {bots.map(({ id, name }) => (
              <label key={id}>
                <input
                  type="checkbox"
                  checked={botIds.includes(id)}
                  onChange={({ target }) =>
                    onChange({ botIds: target.checked ? [...botIds, id] : botIds.filter((each) => each !== id) })
                  }
                />
                {name}
              </label>
            ))}
          </fieldset>
        </div>
      )}
      <Field label="Only these projects" hint="Their names, with commas between." error={reasonFor(error, "projects")}>
        <input
          autoCapitalize="none"
          spellCheck={false}
          placeholder="Every project"
          value={projects}
          onChange={({ target }) => onChange({ projects: target.value })}
        />
      </Field>
    </>
  );
}
