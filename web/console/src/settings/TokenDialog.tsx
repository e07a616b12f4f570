import type { ReactNode } from "react";
import { useAction } from "../api/action";
import { SettingsCreateTokenDocument } from "../api/generated";
import { useDraft } from "../ui/draft";
import { Field } from "../ui/Field";
import { FormDialog, reasonFor } from "./FormDialog";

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
  onCreated,
  onClose,
}: {
  /** The bots to choose from. Without them, the token is the viewer's own. */
  bots?: { id: string; name: string }[];
  onCreated: (secret: string) => void;
  onClose: () => void;
}): ReactNode {
  const create = useAction(SettingsCreateTokenDocument, { inline: true });
  const draft = useDraft(bots ? "bot token" : "token", { name: "", botId: "", life: "never", date: "" });
  const { name, life, date } = draft.value;
  const botId = bots?.find(({ id }) => id === draft.value.botId)?.id ?? "";
  const edit = (part: keyof typeof draft.value) => (event: { target: { value: string } }) =>
    draft.set({ ...draft.value, [part]: event.target.value });

  async function submit(): Promise<void> {
    const made = await create.run({ input: { name, botId: bots ? botId : null, expiresAt: expiryOf(life, date) } });
    if (!made) return;
    draft.clear();
    onClose();
    onCreated(made.createToken.secret);
  }

  const badExpiry = reasonFor("expiresAt", create.error);
  return (
    <FormDialog
      title={bots ? "New bot token" : "New token"}
      verb="Create"
      pending={create.pending}
      error={create.error}
      fields={["name", "botId", "expiresAt"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Name" hint="What it is for." error={reasonFor("name", create.error)}>
        <input required autoComplete="off" value={name} onChange={edit("name")} />
      </Field>
      {bots && (
        <Field label="Bot" error={reasonFor("botId", create.error)}>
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
