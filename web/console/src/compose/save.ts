import { useState } from "react";
import { useAction } from "../api/action";
import { type ComposeTaskFragment, ComposeUpdateDocument, DocumentSaveDocument } from "../api/generated";
import { differences } from "../ui/edit";
import { settingsOf, type Values, valuesOf } from "./values";

interface Save {
  /**
   * Sends the values that differ from the task's, and returns whether all were saved. The instructions were edited
   * from baseVersion.
   */
  run: (task: ComposeTaskFragment, values: Values, baseVersion: number) => Promise<boolean>;
  pending: boolean;
  error: unknown;
}

/** Saves the form to an existing task. That takes two mutations, and each is safe to repeat. */
export function useSave(): Save {
  const settings = useAction(ComposeUpdateDocument, { inline: true });
  const instructions = useAction(DocumentSaveDocument, { inline: true });
  const [step, setStep] = useState<"settings" | "instructions">("settings");
  async function run(task: ComposeTaskFragment, values: Values, baseVersion: number): Promise<boolean> {
    const input = differences(settingsOf(valuesOf(task)), settingsOf(values));
    setStep("settings");
    if (
      Object.keys(input).length > 0 &&
      !(await settings.run({ id: task.id, input: { ...input, ifRevision: task.revision } }))
    )
      return false;
    const content = values.instructions;
    if (content === task.document.currentVersion.content) return true;
    setStep("instructions");
    return Boolean(await instructions.run({ id: task.document.id, input: { content, baseVersion } }));
  }
  return { run, pending: settings.pending || instructions.pending, error: { settings, instructions }[step].error };
}
