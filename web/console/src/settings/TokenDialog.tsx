import type { ReactNode } from "react";
import { useAction, useKey } from "../api/action";
import { reasonFor } from "../api/errors";
import { SettingsCreateTokenDocument } from "../api/generated";
import { useDraft } from "../ui/draft";
import { Field } from "../ui/Field";
import { FormDialog } from "./FormDialog";
import { scopeInput, TokenScope, wholeScope } from "./TokenScope";

const lifetimes = [7, 30, 90, 365];

/**
 * Returns when a token expires. Its lifetime is "never", a number of days, or "date" for the end of that local day.
 */
function expiryOf(life: string, date: string): string | null {
  if (life === "never") return null;
  return new Date(life === "date" ? `${date}T23:59:59` : Date.now() + Number(life) * 86_400_000).toISOString();
}

export function TokenDialog({
  bots,
  forBot,
  onCreated,
  onClose,
}: {
  bots: { id: string; name: string }[];
  /** Whether the token is one of those bots'. Otherwise it is the viewer's own. */
  forBot: boolean;
  onCreated: (secret: string) => void;
  onClose: () => void;
}): ReactNode {
  const create = useAction(SettingsCreateTokenDocument, { inline: true });
  const [secretKey] = useKey(); // A repeat gives the secret again, so the draft's key, which is stored, must not be enough.
  const draft = useDraft(forBot ? "bot token" : "token", { name: "", botId: "", life: "never", date: "" });
  const { name, life, date } = draft.value;
  const scope = { ...wholeScope, ...draft.value };
  const botId = bots.find(({ id }) => id === draft.value.botId)?.id ?? "";
  const edit = (part: keyof typeof draft.value) => (event: { target: { value: string } }) =>
    draft.set({ ...draft.value, [part]: event.target.value });

  async function submit(): Promise<void> {
    const input = { name, ...(forBot ? { botId } : scopeInput(scope)), expiresAt: expiryOf(life, date) };
    const made = await create.run({ input: { ...input, idempotencyKey: secretKey + draft.key } });
    if (!made) return;
    draft.clear();
    onClose();
    onCreated(made.createToken.secret);
  }

  const badExpiry = reasonFor(create.error, "expiresAt");
  return (
    <FormDialog
      title={forBot ? "New bot token" : "New token"}
      verb="Create"
      pending={create.pending}
      error={create.error}
      fields={["name", "botId", "expiresAt", "projects"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Name" hint="What it is for." error={reasonFor(create.error, "name")}>
        <input required autoComplete="off" value={name} onChange={edit("name")} />
      </Field>
      {forBot && (
        <Field label="Bot" error={reasonFor(create.error, "botId")}>
          <select required value={botId} onChange={edit("botId")}>
            <option value="">Choose a bot</option>
            {bots.map((bot) => (
              <option key={bot.id} value={bot.id}>
                {bot.name}
              </option>
            ))}
          </select>
        </Field>
      )}
      {!forBot && (
        <TokenScope
          value={scope}
          bots={bots}
          error={create.error}
          onChange={(changed) => draft.set({ ...draft.value, ...changed })}
        />
      )}
      <Field label="Expires" error={life === "date" ? undefined : badExpiry}>
        <select value={life} onChange={edit("life")}>
          <option value="never">Never</option>
          {lifetimes.map((days) => (
            <option key={days} value={days}>
              In {days} days
            </option>
          ))}
          <option value="date">On a date</option>
        </select>
      </Field>
      {life === "date" && (
        <Field label="Last day" error={badExpiry}>
          <input required type="date" max="9998-12-31" value={date} onChange={edit("date")} />
        </Field>
      )}
    </FormDialog>
  );
}
