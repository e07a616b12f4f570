import { type ReactNode, type SubmitEvent, useEffect, useId, useRef, useState } from "react";
import { reasonFor } from "../api/errors";
import type { ComposeTaskFragment } from "../api/generated";
import { AfterPicker } from "../dependencies/AfterPicker";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Field, FormError } from "../ui/Field";
import { MarkdownEditor } from "../ui/MarkdownEditor";
import { CheckOptions } from "./CheckOptions";
import styles from "./compose.module.css";
import { LandingOptions } from "./LandingOptions";
import { MoreOptions } from "./MoreOptions";
import { Prompts } from "./Prompts";
import { hasPlace } from "./refusal";
import { ScheduleBuilder } from "./ScheduleBuilder";
import type { Bots, Part, Values } from "./values";

interface Props extends Part {
  label: string;
  bots: Bots;
  savedSchedule?: ComposeTaskFragment["schedule"];
  pending: boolean;
  notice?: ReactNode;
  /** What goes above the instructions. */
  conflict?: ReactNode;
  /** Gets the value of the button that was used, if one was. */
  onSubmit: (button: string | undefined) => Promise<void>;
  /** Undefined while there is no draft. */
  onDiscard: (() => void) | undefined;
  /** The buttons that submit it. */
  children: ReactNode;
}

/** The fields of a task, over a bar of buttons that stays in view. */
export function TaskForm(props: Props): ReactNode {
  const { label, bots, values, pending, onDiscard } = props;
  const form = useRef<HTMLFormElement>(null);
  const projectsId = useId();
  const [discarding, setDiscarding] = useState(false);
  // A server error applies to the values that were sent, so an edit clears it.
  const [editedSinceSent, setEditedSinceSent] = useState(false);
  const error = editedSinceSent ? undefined : props.error;
  useEffect(() => {
    if (hasPlace(error)) form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);

  function onChange(changed: Partial<Values>): void {
    if (pending) return;
    setEditedSinceSent(true);
    props.onChange(changed);
  }
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (pending) return;
    setEditedSinceSent(false);
    void props.onSubmit(event.nativeEvent.submitter?.getAttribute("value") ?? undefined);
  }
  async function discard(): Promise<boolean> {
    setEditedSinceSent(true);
    onDiscard?.();
    return true;
  }

  const runners = bots.find((bot) => bot.id === values.botId)?.runners ?? [];
  const projects = [...new Set(runners.flatMap((runner) => runner.projects))].sort();
  const project =
    projects.length === 1 && values.project.trim() === ""
      ? projects[0]
      : projects.find((each) => each === values.project.trim());
  const part = { values, onChange, error };
  return (
    <form ref={form} className={styles.form} aria-label={label} autoComplete="off" onSubmit={submit}>
      <div className={styles.scroll}>
        <div className={styles.column}>
          {props.notice}
          <div className={styles.stack}>
            <Field label="Title" error={reasonFor(error, "title")}>
              <input
                required
                // biome-ignore lint/a11y/noAutofocus: a person comes to an empty form to type this
                autoFocus={values.title === ""}
                placeholder="What needs doing"
                value={values.title}
                onChange={({ target }) => onChange({ title: target.value })}
              />
            </Field>
            <div className={styles.fields}>
              <Field label="Bot" error={reasonFor(error, "botId")}>
                <select required value={values.botId} onChange={({ target }) => onChange({ botId: target.value })}>
                  {!bots.some((bot) => bot.id === values.botId) && <option value="">Choose…</option>}
                  {bots.map((bot) => (
                    <option key={bot.id} value={bot.id}>
                      {bot.archivedAt ? `${bot.name} (archived)` : bot.name}
                    </option>
                  ))}
                </select>
              </Field>
              <Field
                label="Project"
                hint={projectHint(projects, values.project.trim())}
                error={reasonFor(error, "project")}
              >
                <input
                  list={projectsId}
                  autoCapitalize="none"
                  placeholder={projects.length > 1 ? "Choose a directory" : (projects[0] ?? "Optional")}
                  value={values.project}
                  onChange={({ target }) => onChange({ project: target.value })}
                />
              </Field>
              <datalist id={projectsId}>
                {projects.map((project) => (
                  <option key={project} value={project} />
                ))}
              </datalist>
            </div>
            {props.conflict}
            <Field label="Instructions" error={reasonFor(error, "instructions") ?? reasonFor(error, "content")}>
              <MarkdownEditor
                rows={7}
                placeholder="Tell the agent what to do, in Markdown. Without this, it gets the description or the title."
                value={values.instructions}
                onChange={(instructions) => onChange({ instructions })}
              />
            </Field>
          </div>
          <Prompts {...part} />
          <CheckOptions {...part} project={project} />
          <LandingOptions {...part} bots={bots} />
          <AfterPicker
            after={values.after}
            onChange={(after) => part.onChange({ after })}
            error={reasonFor(error, "after")}
          />
          <ScheduleBuilder {...part} saved={props.savedSchedule ?? null} />
          <MoreOptions {...part} />
        </div>
      </div>
      <div className={styles.foot}>
        {!hasPlace(error) && <FormError error={error} />}
        <div className={styles.buttons}>
          {onDiscard && (
            <Button className={styles.discard} variant="quiet" onClick={() => setDiscarding(true)}>
              Discard draft
            </Button>
          )}
          {props.children}
        </div>
      </div>
      {discarding && (
        <Confirm
          title="Discard this draft?"
          verb="Discard"
          pending={false}
          onConfirm={discard}
          onClose={() => setDiscarding(false)}
        >
          What you have not saved will be lost.
        </Confirm>
      )}
    </form>
  );
}

function projectHint(offered: string[], chosen: string): string | undefined {
  if (offered.length === 0 || offered.includes(chosen) || (chosen === "" && offered.length === 1)) return undefined;
  return `This bot's runners offer ${new Intl.ListFormat("en").format(offered)}.`;
}
