import { type ReactNode, useId, useState } from "react";
import { useAction } from "../api/action";
import { reasonFor } from "../api/errors";
import { type RuleEffect, type RuleKind, RulesAddDocument, RulesProjectsDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Choice } from "../settings/Choice";
import { FormDialog } from "../settings/FormDialog";
import { useDraft } from "../ui/draft";
import { Field, Segments } from "../ui/Field";
import styles from "./Rules.module.css";

const effects: Record<RuleEffect, { label: string; hint: string }> = {
  ALLOW: { label: "Allow", hint: "It goes ahead with no question." },
  ASK: { label: "Ask", hint: "A person decides, even in a sandbox." },
  DENY: { label: "Deny", hint: "It is refused, whatever other rules say." },
};

const kinds: Record<RuleKind, string> = { COMMAND: "Command", HOST: "Host", TOOL: "Tool" };

const patterns: Record<RuleKind, { example: string; hint: ReactNode }> = {
  COMMAND: {
    example: "npm test",
    hint: (
      <>
        Its first words. <code>npm test</code> also covers <code>npm test --watch</code>. Each command in a list or a
        pipeline is matched separately.
      </>
    ),
  },
  HOST: {
    example: "example.com",
    hint: (
      <>
        Such as <code>example.com</code>, <code>*.example.com</code>, <code>example.com:8443</code> or{" "}
        <code>localhost:5432</code>. Host rules apply in the full sandbox.
      </>
    ),
  },
  TOOL: {
    example: "WebFetch",
    hint: (
      <>
        Its name, such as <code>WebFetch</code>, or <code>mcp__github__*</code> for several.
      </>
    ),
  },
};

interface Values {
  kind: RuleKind;
  pattern: string;
  effect: RuleEffect;
  project: string;
}

export function RuleDialog({ onAdded, onClose }: { onAdded: () => Promise<void>; onClose: () => void }): ReactNode {
  const add = useAction(RulesAddDocument, { inline: true });
  const draft = useDraft<Values>("rule", { kind: "COMMAND", pattern: "", effect: "ALLOW", project: "" });
  const { kind, pattern, effect, project } = draft.value;
  const edit = (part: Partial<Values>): void => draft.set({ ...draft.value, ...part });
  // A server error applies to the values that were sent, so an edit clears it.
  const [sentKey, setSentKey] = useState<string>();
  const error = sentKey === draft.key ? add.error : undefined;
  const bots = useLive(RulesProjectsDocument, {}).data?.bots ?? [];
  const offered = [...new Set(bots.flatMap(({ runners }) => runners.flatMap(({ projects }) => projects)))].sort();
  const offeredId = useId();

  async function submit(): Promise<void> {
    setSentKey(draft.key);
    if (!(await add.run({ input: { effect, kind, pattern, project: project.trim() || null } }))) return;
    draft.clear();
    onClose();
    void onAdded();
  }

  return (
    <FormDialog
      title="New rule"
      verb="Add"
      pending={add.pending}
      error={error}
      fields={["pattern", "project"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <Segments label="Kind" value={kind} options={kinds} onChange={(chosen) => edit({ kind: chosen })} />
      <Field label={kinds[kind]} hint={patterns[kind].hint} error={reasonFor(error, "pattern")}>
        <input
          required
          className={styles.input}
          autoComplete="off"
          autoCapitalize="none"
          autoCorrect="off"
          spellCheck={false}
          placeholder={patterns[kind].example}
          value={pattern}
          onChange={(event) => edit({ pattern: event.target.value })}
        />
      </Field>
      <Choice label="Effect" value={effect} options={effects} onChange={(chosen) => edit({ effect: chosen })} />
      <Field label="Project" hint="Leave it empty for the whole workspace." error={reasonFor(error, "project")}>
        <input
          list={offeredId}
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          placeholder="Every project"
          value={project}
          onChange={(event) => edit({ project: event.target.value })}
        />
      </Field>
      <datalist id={offeredId}>
        {offered.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </FormDialog>
  );
}
