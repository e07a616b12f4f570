import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import {
  SettingsCreateWebhookDocument,
  SettingsUpdateWebhookDocument,
  type SettingsWebhookFragment,
  type WebhookFormat,
} from "../api/generated";
import { ZoneSelect } from "../compose/ZoneSelect";
import { localZone } from "../compose/zones";
import { Field, Switch } from "../ui/Field";
import { Choice } from "./Choice";
import { EventPicker, type Picked } from "./EventPicker";
import { FormDialog, reasonFor } from "./FormDialog";

export const formats: Record<WebhookFormat, { label: string; hint: string; usual: Picked; example: string }> = {
  SLACK: {
    label: "Slack",
    hint: "Messages for a Slack channel.",
    usual: {
      all: false,
      types: [
        "InterventionRequested",
        "TaskFailed",
        "ChecksFailed",
        "ExecutionStalled",
        "QueueHeld",
        "BotHeld",
        "RunSkipped",
      ],
    },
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
  const [hasDigest, setHasDigest] = useState(Boolean(webhook?.digest));
  const [time, setTime] = useState(webhook?.digest?.time ?? "08:00");
  const [timezone, setTimezone] = useState(webhook?.digest?.timezone ?? localZone);
  const [tried, setTried] = useState(false);

  async function submit(): Promise<void> {
    setTried(true);
    if (choseNone) return;
    const input = { format, types: events.all ? [] : events.types, digest: hasDigest ? { time, timezone } : null };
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
      fields={["url", "types", "digest.time", "digest.timezone"]}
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
      <Switch label="Post the report each day" checked={hasDigest} onChange={setHasDigest} />
      {hasDigest && (
        <>
          <Field label="Time of the report" error={reasonFor("digest.time", error)}>
            <input type="time" required value={time} onChange={({ target }) => setTime(target.value)} />
          </Field>
          <Field label="Time zone" error={reasonFor("digest.timezone", error)}>
            <ZoneSelect value={timezone} onChange={setTimezone} />
          </Field>
        </>
      )}
    </FormDialog>
  );
}
