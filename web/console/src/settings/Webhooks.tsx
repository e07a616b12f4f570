import { Plus, Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type SettingsWebhookFragment, SettingsWebhooksDocument, type WebhookFormat } from "../api/generated";
import { useLive } from "../api/live";
import { Button } from "../ui/Button";
import { Rows, Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { every, reread } from "./reread";
import { SecretDialog } from "./SecretDialog";
import { formats, WebhookDialog } from "./WebhookDialog";
import { WebhookRow } from "./WebhookRow";

export function Webhooks(): ReactNode {
  const query = useLive(SettingsWebhooksDocument, {}, { every });
  const [form, setForm] = useState<{ webhook?: SettingsWebhookFragment }>();
  const [made, setMade] = useState<{ secret: string; format: WebhookFormat }>();
  if (!query.data) return <Pending query={query} />;

  const { webhooks } = query.data;
  return (
    <Section
      title="Webhooks"
      hint="They post events to Slack, to a phone, or to a program of yours."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setForm({})}>
          New webhook
        </Button>
      }
    >
      {webhooks.length === 0 ? (
        <Empty icon={Webhook} title="No webhooks yet">
          Add one to hear when an agent asks a question or a task fails.
        </Empty>
      ) : (
        <Rows label="Webhooks">
          {webhooks.map((webhook) => (
            <WebhookRow
              key={webhook.id}
              webhook={webhook}
              onEdit={() => setForm({ webhook })}
              onDeleted={() => reread(query)}
            />
          ))}
        </Rows>
      )}
      {form && (
        <WebhookDialog
          webhook={webhooks.find(({ id }) => id === form.webhook?.id) ?? form.webhook}
          onCreated={(created) => {
            setMade(created);
            void reread(query);
          }}
          onClose={() => setForm(undefined)}
        />
      )}
      {made && (
        <SecretDialog title="The webhook's secret" secret={made.secret} onClose={() => setMade(undefined)}>
          <p>
            {made.format !== "STANDARD"
              ? `${formats[made.format].label} does not need it. Keep it if a program of yours may take these deliveries later.`
              : "Deliveries are signed with it. Any Standard Webhooks library can verify them."}
          </p>
        </SecretDialog>
      )}
    </Section>
  );
}
