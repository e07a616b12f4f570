import type { ReactNode } from "react";
import { TasksFilterChoicesDocument } from "../api/generated";
import { useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { filterNames, statusChoices } from "./filters";
import styles from "./Tasks.module.css";

/** The controls for the filters in the URL. A change clears the tab, so that one with matches is shown. */
export default function FilterBar(): ReactNode {
  const { params, replace } = useAddress();
  const choices = useLive(TasksFilterChoicesDocument, {}).data;
  const control = (name: (typeof filterNames)[number]) => ({
    value: params.get(name) ?? "",
    onChange: ({ target }: { target: { value: string } }) => replace({ [name]: target.value, tab: null }),
  });
  const offered = choices?.bots.flatMap(({ runners }) => runners.flatMap(({ projects }) => projects)) ?? [];
  const used = choices?.sessions.nodes.map(({ project }) => project) ?? [];
  const projects = [...new Set([...offered, ...used, params.get("project")])].filter(Boolean).sort();
  const people = choices?.viewer.workspace.members?.map(({ user }) => user) ?? [];
  const person = params.get("person");
  return (
    <fieldset className={styles.filters} aria-label="Filters">
      <Field label="Status">
        <select {...control("status")}>
          <option value="">Any</option>
          {Object.entries(statusChoices).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Project">
        <select {...control("project")}>
          <option value="">Any</option>
          {projects.map((project) => (
            <option key={project}>{project}</option>
          ))}
        </select>
      </Field>
      <Field label="Created by">
        <select {...control("person")}>
          <option value="">Anyone</option>
          {people.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
          {person && !people.some(({ id }) => id === person) && <option value={person}>A former member</option>}
        </select>
      </Field>
      <Field label="Changed from">
        <input type="date" max="9998-12-31" {...control("since")} />
      </Field>
      <Field label="Changed until">
        <input type="date" max="9998-12-31" {...control("until")} />
      </Field>
      {filterNames.some((name) => params.has(name)) && (
        <Button variant="quiet" onClick={() => replace(Object.fromEntries(filterNames.map((name) => [name, null])))}>
          Clear
        </Button>
      )}
    </fieldset>
  );
}
