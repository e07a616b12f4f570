import { Plus, X } from "lucide-react";
import { type ReactNode, useDeferredValue, useState } from "react";
import { DependencyChoicesDocument, DependencyTitleDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Section } from "../ui/Page";
import styles from "./Dependencies.module.css";

interface Props {
  after: string[];
  onChange: (after: string[]) => void;
  error: string | undefined;
}

/** The part of a task's form that picks the tasks for it to wait for. */
export function AfterPicker({ after, onChange, error }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed.trim());
  const query = useLive(DependencyChoicesDocument, { search }, { skip: search === "" });
  const found = search === "" ? undefined : (query.data ?? query.previous)?.tasks.nodes;
  const choices = found?.filter(({ id }) => !after.includes(id));
  function add(id: string): void {
    onChange([...after, id]);
    setTyped("");
  }
  return (
    <Section title="Dependencies" hint="It starts once these have completed, and landed if they are to land.">
      <Field label="Wait for a task" error={error}>
        <input
          type="search"
          placeholder="Search by title"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      </Field>
      {choices && (
        <div className={styles.choices}>
          {choices.map(({ id, title }) => (
            <Button key={id} small icon={Plus} onClick={() => add(id)}>
              <span className="truncate">{title}</span>
            </Button>
          ))}
          {choices.length === 0 && <span className="muted">No other task matches.</span>}
        </div>
      )}
      {after.length > 0 && (
        <ul className={styles.chosen} aria-label="Tasks that it waits for">
          {after.map((id) => (
            <Chosen key={id} id={id} onRemove={() => onChange(after.filter((other) => other !== id))} />
          ))}
        </ul>
      )}
    </Section>
  );
}

function Chosen({ id, onRemove }: { id: string; onRemove: () => void }): ReactNode {
  const { data } = useLive(DependencyTitleDocument, { id });
  const title = data ? (data.task?.title ?? "A deleted task") : id;
  return (
    <li>
      <span className="truncate">{title}</span>
      <Button variant="quiet" small icon={X} label={`Do not wait for ${title}`} onClick={onRemove} />
    </li>
  );
}
