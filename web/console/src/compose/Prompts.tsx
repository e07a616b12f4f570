import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { newKey } from "../api/action";
import { reasonFor } from "../api/errors";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import styles from "./compose.module.css";
import { type Part, type Prompt, written } from "./values";

/** The prompts that each run queues after the instructions. */
export function Prompts({ values: { prompts }, onChange, error }: Part): ReactNode {
  const addButton = useRef<HTMLButtonElement>(null);
  const [added, setAdded] = useState<string>();
  const [moved, setMoved] = useState("");
  const sent = written(prompts);

  function add(): void {
    const id = newKey();
    setAdded(id);
    onChange({ prompts: [...prompts, { id, text: "" }] });
  }
  function move(prompt: Prompt, to: number): void {
    if (to < 0 || to >= prompts.length) return;
    onChange({ prompts: prompts.filter((each) => each !== prompt).toSpliced(to, 0, prompt) });
    setMoved(`Moved to place ${to + 1} of ${prompts.length}.`);
  }
  function remove(index: number): void {
    onChange({ prompts: prompts.toSpliced(index, 1) });
    addButton.current?.focus();
  }

  return (
    <Section
      title="Prompts to queue"
      hint="Each run takes these in turn, after the instructions."
      actions={
        <Button ref={addButton} data-repeats small icon={Plus} onClick={add}>
          Add prompt
        </Button>
      }
    >
      {prompts.length > 0 && (
        <ol className={styles.prompts}>
          {prompts.map((prompt, index) => {
            const place = index + 1;
            const reason = reasonFor(error, `initialPretasks[${sent.indexOf(prompt)}]`);
            return (
              <li key={prompt.id}>
                <span className={styles.place} aria-hidden>
                  {place}
                </span>
                <textarea
                  aria-label={`Prompt ${place}`}
                  aria-invalid={Boolean(reason)}
                  // biome-ignore lint/a11y/noAutofocus: it has just been asked for
                  autoFocus={prompt.id === added}
                  rows={1}
                  value={prompt.text}
                  onChange={({ target }) =>
                    onChange({ prompts: prompts.with(index, { ...prompt, text: target.value }) })
                  }
                />
                <div className={styles.tools}>
                  <Button
                    variant="quiet"
                    small
                    icon={ArrowUp}
                    label={`Move prompt ${place} up`}
                    aria-disabled={index === 0}
                    onClick={() => move(prompt, index - 1)}
                  />
                  <Button
                    variant="quiet"
                    small
                    icon={ArrowDown}
                    label={`Move prompt ${place} down`}
                    aria-disabled={place === prompts.length}
                    onClick={() => move(prompt, index + 1)}
                  />
                  <Button
                    variant="quiet"
                    small
                    icon={X}
                    label={`Remove prompt ${place}`}
                    onClick={() => remove(index)}
                  />
                </div>
                {reason && (
                  <p className={styles.reason} role="alert">
                    {reason}
                  </p>
                )}
              </li>
            );
          })}
        </ol>
      )}
      <p className="unseen" aria-live="polite">
        {moved}
      </p>
    </Section>
  );
}
