import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { reasonFor } from "../api/errors";
import type { CreateWebhookInput } from "../api/generated";
import {
  SettingsCreateWebhookDocument,
  SettingsUpdateWebhookDocument,
  type SettingsWebhookFragment,
  SettingsWebhooksDocument,
  type WebhookFormat,
} from "../api/generated";
import { ZoneSelect } from "../compose/ZoneSelect";
import { localZone } from "../compose/zones";
import { Clashes } from "../ui/Clashes";
import { useDraft } from "../ui/draft";
import { withoutSecrets } from "../ui/draftStore";
import type { Touched } from "../ui/edit";
import { differences, untouched, useEdit } from "../ui/edit";
import { Field, Switch } from "../ui/Field";
import { Choice } from "./Choice";
import { EventPicker, type Picked } from "./EventPicker";
import { labelOf } from "./events";
import { FormDialog } from "./FormDialog";

const needsAPerson: Picked = {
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
};

export const formats: Record<WebhookFormat, { label: string; hint: string; usual: Picked; example: string }> = {
  SLACK: {
    label: "Slack",
    hint: "Messages for a Slack channel.",
    usual: needsAPerson,
    example: "https://hooks.slack.com/services/…",
  },
  NTFY: {
    label: "ntfy",
    hint: "Notifications whose buttons answer questions in your name.",
    usual: needsAPerson,
    example: "https://ntfy.sh/a-topic-that-nobody-can-guess",
  },
  STANDARD: {
    label: "Standard",
    hint: "Signed JSON for a program of yours.",
    usual: { all: true, types: [] },
    example: "https://example.com/hooks/errand",
  },
};

type Saved = Pick<SettingsWebhookFragment, "revision"> & Partial<SettingsWebhookFragment>;

interface Values {
  /** It is the masked one until the person types another. */
  url: string;
  format: WebhookFormat;
  /** Without a choice, a new webhook gets its format's usual events. */
  picked: Picked | undefined;
  digest: { time: string; timezone: string } | null;
}

function valuesOf({ url = "", format = "SLACK", types, digest }: Saved): Values {
  return {
    url,
    format,
    picked: types && { all: types.length === 0, types },
    digest: digest ? { time: digest.time, timezone: digest.timezone } : null,
  };
}

function inputOf({ url, format, picked = formats[format].usual, digest }: Values): CreateWebhookInput {
  return { url, format, types: picked.all ? [] : picked.types.toSorted(), digest };
}

/** A URL can be a secret. */
const store = withoutSecrets<Touched<Values>>(({ touched: { url: _, ...touched }, base }) => ({ touched, base }));

/** Edits a webhook, or without one creates it. */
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
  const { error } = webhook ? update : create;
  const draft = useDraft<Touched<Values>>(`webhook ${webhook?.id}`, untouched, store);
  const reread = async () =>
    webhook && (await readOnce(SettingsWebhooksDocument, {})).webhooks.find(({ id }) => id === webhook.id);
  const edit = useEdit<Saved, Values, Touched<Values>>({
    draft,
    read: webhook ?? { revision: "" },
    reread,
    valuesOf,
    meaning: inputOf,
  });
  const { url, format, picked: events = formats[format].usual, digest } = edit.values;
  // The API takes an empty list to mean every event.
  const choseNone = !events.all && events.types.length === 0;
  const [tried, setTried] = useState(false);

  async function send(fresh: Saved, values: Values): Promise<unknown> {
    if (fresh.id) {
      const input = { ...differences(inputOf(valuesOf(fresh)), inputOf(values)), ifRevision: fresh.revision };
      return update.run({ id: fresh.id, input });
    }
    const made = await create.run({ input: { ...inputOf(values), idempotencyKey: draft.key } });
    if (made) onCreated({ secret: made.createWebhook.secret, format });
    return made;
  }

  async function submit(): Promise<void> {
    setTried(true);
    if (!choseNone && (await edit.save(send))) onClose();
  }

  return (
    <FormDialog
      title={webhook ? "Edit webhook" : "New webhook"}
      verb={webhook ? "Save" : "Create"}
      pending={edit.pending}
      error={error}
      fields={["url", "types", "digest.time", "digest.timezone"]}
      onSubmit={submit}
      onCancel={draft.clear}
      onClose={onClose}
    >
      <Clashes
        edit={edit}
        labels={{ picked: "Events", digest: "Daily report" }}
        describe={{
          format: (theirs) => formats[theirs].label,
          picked: (theirs) => (theirs?.all ? "All" : (theirs?.types.map(labelOf).join(", ") ?? "")),
          digest: (theirs) => (theirs ? `${theirs.time}, ${theirs.timezone}` : "Off"),
        }}
      />
      <Field
        label="URL"
        hint={webhook ? "Leave it empty to keep the present one." : "It is stored encrypted, and shown masked."}
        error={reasonFor(error, "url")}
      >
        <input
          required={!webhook}
          inputMode="url"
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          placeholder={webhook?.url ?? formats[format].example}
          value={url === edit.saved.url ? "" : url}
          onChange={({ target }) => edit.set({ url: target.value.trim() || edit.saved.url })}
        />
      </Field>
      <Choice label="Format" value={format} options={formats} onChange={(chosen) => edit.set({ format: chosen })} />
      <EventPicker
        value={events}
        saved={webhook?.types ?? []}
        error={tried && choseNone ? "Choose at least one event." : reasonFor(error, "types")}
        onChange={(picked) => edit.set({ picked })}
      />
      <Switch
        label="Post the report each day"
        checked={digest !== null}
        onChange={(on) =>
          edit.set({ digest: on ? (edit.saved.digest ?? { time: "08:00", timezone: localZone }) : null })
        }
      />
      {digest && (
        <>
          <Field label="Time of the report" error={reasonFor(error, "digest.time")}>
            <input
              type="time"
              required
              value={digest.time}
              onChange={({ target }) => edit.set({ digest: { ...digest, time: target.value } })}
            />
          </Field>
          <Field label="Time zone" error={reasonFor(error, "digest.timezone")}>
            <ZoneSelect
              value={digest.timezone}
              onChange={(timezone) => edit.set({ digest: { ...digest, timezone } })}
            />
          </Field>
        </>
      )}
    </FormDialog>
  );
}
