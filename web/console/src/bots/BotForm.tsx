import { type ComponentProps, type ReactNode, type SyntheticEvent, useState } from "react";
import { useAction } from "../api/action";
import { fieldOf, messageOf } from "../api/errors";
import { type BotKind, BotsCreateDocument, type BotsCreateMutation, BotsUpdateDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Buttons } from "../ui/Dialog";
import { Field, FormError, Segments, Switch } from "../ui/Field";
import styles from "./Bots.module.css";
import { type Bot, refreshBots } from "./state";

interface Props {
  bot?: Bot;
  onCreated?: (created: BotsCreateMutation["createBot"]) => void;
  onClose: () => void;
}

const kindHints: Record<BotKind, string> = {
  PULL: "A runner, or a program of your own, fetches its work.",
  WEBHOOK: "Errand posts its work to a URL.",
};

/** A bot's settings. The text fields have the names that the API's errors use. */
export function BotForm({ bot, onCreated, onClose }: Props): ReactNode {
  const [kind, setKind] = useState<BotKind>(bot?.kind ?? "PULL");
  const [replaces, setReplaces] = useState(false);
  const [texts, setTexts] = useState({
    name: bot?.name ?? "",
    maxConcurrency: String(bot?.maxConcurrency ?? 4),
    "endpoint.url": "",
    "endpoint.secret": "",
    "endpoint.agentId": bot?.endpoint?.agentId ?? "",
  });
  const create = useAction(BotsCreateDocument, { inline: true });
  const update = useAction(BotsUpdateDocument, { inline: true });
  const { error, pending } = bot ? update : create;
  const refused = fieldOf(error) ?? "";
  const setsEndpoint = kind === "WEBHOOK" && (!bot || replaces);

  async function submit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    event.stopPropagation(); // The dialog may have been opened from inside another form.
    const endpoint = {
      url: texts["endpoint.url"],
      secret: texts["endpoint.secret"],
      agentId: texts["endpoint.agentId"].trim() || undefined,
    };
    const input = { name: texts.name, maxConcurrency: Number(texts.maxConcurrency), ...(setsEndpoint && { endpoint }) };
    if (bot) {
      if (await update.run({ id: bot.id, input })) onClose();
    } else {
      const created = await create.run({ input: { ...input, kind } });
      if (created) onCreated?.(created.createBot);
    }
    refreshBots();
  }

  const field = (name: keyof typeof texts, label: string, rest: ComponentProps<"input">, hint?: string): ReactNode => (
    <Field label={label} hint={hint} error={refused === name ? messageOf(error, { besideField: true }) : undefined}>
      <input
        required
        autoComplete="off"
        value={texts[name]}
        onChange={(event) => setTexts({ ...texts, [name]: event.target.value })}
        {...rest}
      />
    </Field>
  );
  return (
    <form onSubmit={submit}>
      {field("name", "Name", { maxLength: 500 })}
      {!bot && (
        <div className={styles.line}>
          <Segments label="Kind" value={kind} options={{ PULL: "Pull", WEBHOOK: "Webhook" }} onChange={setKind} />
          <p className="muted">{kindHints[kind]}</p>
        </div>
      )}
      {bot?.endpoint && (
        <div>
          <Switch label="Replace the endpoint" checked={replaces} onChange={setReplaces} />
          <p className="muted">It is now {bot.endpoint.url}</p>
        </div>
      )}
      {setsEndpoint && (
        <>
          {field("endpoint.url", "Endpoint URL", { type: "url", placeholder: "https://" })}
          {field(
            "endpoint.secret",
            "Secret",
            { type: "password", autoComplete: "new-password" },
            "Sent with each call as a bearer token. It cannot be read again.",
          )}
          {field("endpoint.agentId", "Agent ID", { required: false }, "Only if the URL serves several agents.")}
        </>
      )}
      {field(
        "maxConcurrency",
        "Tasks at once",
        { type: "number", min: 1, max: 100_000 },
        "A task that is paused or waits for a person does not count.",
      )}
      {!(refused in texts) && <FormError error={error} />}
      <Buttons>
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" variant="primary" pending={pending}>
          {bot ? "Save" : "Create bot"}
        </Button>
      </Buttons>
    </form>
  );
}
