import type { ReactNode } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { reasonFor } from "../api/errors";
import type { DailyCapFieldsFragment } from "../api/generated";
import { BotsOneDocument, SpendingOfWorkspaceDocument, SpendingSetCapDocument } from "../api/generated";
import { ZoneSelect } from "../compose/ZoneSelect";
import { localZone } from "../compose/zones";
import { FormDialog } from "../settings/FormDialog";
import { Clashes } from "../ui/Clashes";
import { useDraft } from "../ui/draft";
import type { Touched } from "../ui/edit";
import { untouched, useEdit } from "../ui/edit";
import { Field } from "../ui/Field";
import { numberOrNull } from "../ui/format";

interface Props {
  cap: DailyCapFieldsFragment | null;
  /** Without it, the cap is the workspace's. */
  botId?: string;
  onSaved: () => Promise<void>;
  onClose: () => void;
}

type Saved = Pick<DailyCapFieldsFragment, "revision"> & Partial<DailyCapFieldsFragment>;
type Values = Record<"maxCostUsd" | "maxTokens" | "timezone", string>;

const noCap: Saved = { revision: "" };

function valuesOf({ maxCostUsd, maxTokens, timezone = localZone }: Saved): Values {
  return { maxCostUsd: `${maxCostUsd ?? ""}`, maxTokens: `${maxTokens ?? ""}`, timezone };
}

async function readCap(botId?: string): Promise<Saved> {
  if (botId) return (await readOnce(BotsOneDocument, { id: botId })).bot?.dailyCap ?? noCap;
  return (await readOnce(SpendingOfWorkspaceDocument, {})).viewer.workspace.dailyCap ?? noCap;
}

export function CapDialog({ cap, botId, onSaved, onClose }: Props): ReactNode {
  const { run, error } = useAction(SpendingSetCapDocument, { inline: true });
  const draft = useDraft<Touched<Values>>(`daily cap ${botId}`, untouched);
  const edit = useEdit({ draft, read: cap ?? noCap, reread: () => readCap(botId), valuesOf });
  const { maxCostUsd: cost, maxTokens: tokens, timezone } = edit.values;

  async function submit(): Promise<void> {
    const saved = await edit.save(({ revision }, values) => {
      const limits = { maxCostUsd: numberOrNull(values.maxCostUsd), maxTokens: numberOrNull(values.maxTokens) };
      return run({ input: { botId, ...limits, timezone: values.timezone, ifRevision: revision } });
    });
    if (!saved) return;
    await onSaved();
    onClose();
  }

  return (
    <FormDialog
      title="Daily cap"
      verb={cap && cost === "" && tokens === "" ? "Remove the cap" : "Save"}
      pending={edit.pending}
      error={error}
      fields={["maxCostUsd", "maxTokens", "timezone"]}
      onSubmit={submit}
      onCancel={draft.clear}
      onClose={onClose}
    >
      <Clashes edit={edit} labels={{ maxCostUsd: "US dollars a day" }} />
      <p className="muted">
        Once a limit is reached, nothing starts, and running work halts and asks. Leave both empty for no cap.
      </p>
      <Field label="US dollars a day" error={reasonFor(error, "maxCostUsd")}>
        <input
          type="number"
          min={0}
          step="any"
          placeholder="No limit"
          value={cost}
          onChange={({ target }) => edit.set({ maxCostUsd: target.value })}
        />
      </Field>
      <Field label="Tokens a day" error={reasonFor(error, "maxTokens")}>
        <input
          type="number"
          min={1}
          max={Number.MAX_SAFE_INTEGER}
          placeholder="No limit"
          value={tokens}
          onChange={({ target }) => edit.set({ maxTokens: target.value })}
        />
      </Field>
      <Field label="Time zone" hint="A day begins at midnight there." error={reasonFor(error, "timezone")}>
        <ZoneSelect value={timezone} onChange={(zone) => edit.set({ timezone: zone })} />
      </Field>
    </FormDialog>
  );
}
