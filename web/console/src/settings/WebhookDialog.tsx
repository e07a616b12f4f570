import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import {
  SettingsCreateWebhookDocument,
  SettingsUpdateWebhookDocument,
  type SettingsWebhookFragment,
  type WebhookFormat,
} from "../api/generated";
import { Field } from "../ui/Field";
import { Choice } from "./Choice";
import { EventPicker, type Picked } from "./EventPicker";
import { FormDialog, reasonFor } from "./FormDialog";

export const formats: Record<WebhookFormat, { label: string; hint: string; usual: Picked; example: string }> = {
  SLACK: {
    label: "Slack",
    hint: "Messages for a Slack channel.",
    usual: { all: false, types: ["InterventionRequested", "TaskFailed"] },
    example: "https://hooks.slack.com/services/…",
  },
  STANDARD: {
    label: "Standard",
    hint: "Signed JSON for a program of yours.",
    usual: { all: true, types: [] },
    example: "https://example.com/hooks/errand",
  },
};

/** Edits a webhook, or without one creates it. A URL can be a secret, so nothing here goes into a draft. */
export function WebhookDialog({
  webhook,
  onCreated,
  onClose,
}: {
  webhook?: SettingsWebhookFragment;
  onCreated: (made: { secret: string; format: WebhookFormat }) => void;
  onClose: () => void;
}): ReactNode {
  const create = useAction(SettingsCreateWebhookDocument, { inline: true });
  const update = useAction(SettingsUpdateWebhookDocument, { inline: true });
  const { pending, error } = webhook ? update : create;
  const [url, setUrl] = useState("");
  const [format, setFormat] = useState(webhook?.format ?? "SLACK");
  const [picked, setPicked] = useState(webhook && { all: webhook.types.length === 0, types: webhook.types });
  const events = picked ?? formats[format].usual;
  // The API takes an empty list to mean every event.
  const choseNone = !events.all && events.types.length === 0;
  const [tried, setTried] = useState(false);

  async function submit(): Promise<void> {
    setTried(true);
    if (choseNone) return;
    const input = { format, types: events.all ? [] : events.types };
    if (webhook) {
      if (await update.run({ id: webhook.id, input: { ...input, url: url.trim() || undefined } })) onClose();
      return;
    }
    const made = await create.run({ input: { ...input, url } });
    if (!made) return;
    onClose();
    onCreated({ secret: made.createWebhook.secret, format });
  }

  return (
    <FormDialog
      title={webhook ? "Edit webhook" : "New webhook"}
      verb={webhook ? "Save" : "Create"}
      pending={pending}
      error={error}
      fields={["url", "types"]}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field
        label="URL"
        hint={webhook ? "Leave it empty to keep the present one." : "It is stored encrypted, and shown masked."}
        error={reasonFor("url", error)}
      >
        <input
          required={!webhook}
          inputMode="url"
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          placeholder={webhook?.url ?? formats[format].example}
          value={url}
          onChange={(event) => setUrl(event.target.value)}
        />
      </Field>
      <Choice label="Format" value={format} options={formats} onChange={setFormat} />
      <EventPicker
        value={events}
        saved={webhook?.types ?? []}
        error={tried && choseNone ? "Choose at least one event." : reasonFor("types", error)}
        onChange={setPicked}
      />
    </FormDialog>
  );
}
