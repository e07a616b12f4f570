import type { ComponentProps, ReactNode, SyntheticEvent } from "react";
import { useAction } from "../api/action";
import { readOnce } from "../api/client";
import { isAboutAny, reasonFor } from "../api/errors";
import type { CreateBotInput } from "../api/generated";
import {
  type BotKind,
  BotsCreateDocument,
  type BotsCreateMutation,
  BotsOneDocument,
  BotsUpdateDocument,
} from "../api/generated";
import { Button } from "../ui/Button";
import { Clashes } from "../ui/Clashes";
import { Buttons } from "../ui/Dialog";
import { useDraft } from "../ui/draft";
import { withoutSecrets } from "../ui/draftStore";
import type { Touched } from "../ui/edit";
import { differences, untouched, useEdit } from "../ui/edit";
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

type Saved = Pick<Bot, "revision"> & Partial<Bot>;

interface Values {
  name: string;
  kind: BotKind;
  maxConcurrency: string;
  /** It is replaced as a whole. Its secret is undefined until the person chooses to do so. */
  endpoint: { url: string; agentId: string; secret?: string };
}

function valuesOf({ name = "", kind = "PULL", maxConcurrency = 4, endpoint }: Saved): Values {
  return {
    name,
    kind,
    maxConcurrency: `${maxConcurrency}`,
    endpoint: { url: endpoint?.url ?? "", agentId: endpoint?.agentId ?? "" },
  };
}

function inputOf({
  name,
  kind,
  maxConcurrency,
  endpoint: { url, agentId, secret },
}: Values): Omit<CreateBotInput, "kind"> {
  const isGiven = kind === "WEBHOOK" && secret !== undefined;
  return {
    name,
    maxConcurrency: Number(maxConcurrency),
    endpoint: isGiven ? { url, secret, agentId: agentId.trim() || null } : undefined,
  };
}

const placed = ["name", "maxConcurrency", "endpoint.url", "endpoint.secret", "endpoint.agentId"];

const store = withoutSecrets<Touched<Values>>((draft) => {
  const { endpoint } = draft.touched;
  return endpoint?.secret ? { ...draft, touched: { ...draft.touched, endpoint: { ...endpoint, secret: "" } } } : draft;
});

/** A bot's settings. */
export function BotForm({ bot, onCreated, onClose }: Props): ReactNode {
  const create = useAction(BotsCreateDocument, { inline: true });
  const update = useAction(BotsUpdateDocument, { inline: true });
  const { error } = bot ? update : create;
  const draft = useDraft<Touched<Values>>(`bot ${bot?.id}`, untouched, store);
  const reread = async () => bot && (await readOnce(BotsOneDocument, { id: bot.id })).bot;
  const edit = useEdit<Saved, Values, Touched<Values>>({ draft, read: bot ?? { revision: "" }, reread, valuesOf });
  const { name, kind, maxConcurrency, endpoint } = edit.values;
  const replaces = endpoint.secret !== undefined;

  async function send(fresh: Saved, values: Values): Promise<unknown> {
    if (fresh.id) {
      const input = { ...differences(inputOf(valuesOf(fresh)), inputOf(values)), ifRevision: fresh.revision };
      return update.run({ id: fresh.id, input });
    }
    const created = await create.run({ input: { ...inputOf(values), kind, idempotencyKey: draft.key } });
    if (created) onCreated?.(created.createBot);
    return created;
  }

  async function submit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    event.stopPropagation(); // The dialog may have been opened from inside another form.
    if ((await edit.save(send)) && bot) onClose();
    refreshBots();
  }

  function cancel(): void {
    draft.clear();
    onClose();
  }

  const endpointField = (
    part: keyof Values["endpoint"],
    label: string,
    rest: ComponentProps<"input">,
    hint?: string,
  ): ReactNode => (
    <Field label={label} hint={hint} error={reasonFor(error, `endpoint.${part}`)}>
      <input
        required
        autoComplete="off"
        value={endpoint[part] ?? ""}
        onChange={({ target }) => edit.set({ endpoint: { ...endpoint, [part]: target.value } })}
        {...rest}
      />
    </Field>
  );

  return (
    <form onSubmit={submit}>
      <Clashes edit={edit} describe={{ endpoint: ({ url }) => url }} />
      <Field label="Name" error={reasonFor(error, "name")}>
        <input
          required
          autoComplete="off"
          maxLength={500}
          value={name}
          onChange={({ target }) => edit.set({ name: target.value })}
        />
      </Field>
      {!bot && (
        <div className={styles.line}>
          <Segments
            label="Kind"
            value={kind}
            options={{ PULL: "Pull", WEBHOOK: "Webhook" }}
            onChange={(chosen) => edit.set({ kind: chosen })}
          />
          <p className="muted">{kindHints[kind]}</p>
        </div>
      )}
      {bot?.endpoint && (
        <div>
          <Switch
            label="Replace the endpoint"
            checked={replaces}
            onChange={(on) => edit.set({ endpoint: on ? { ...endpoint, url: "", secret: "" } : edit.saved.endpoint })}
          />
          <p className="muted">It is now {bot.endpoint.url}</p>
        </div>
      )}
      {kind === "WEBHOOK" && (!bot || replaces) && (
        <>
          {endpointField("url", "Endpoint URL", { type: "url", placeholder: "https://" })}
          {endpointField(
            "secret",
            "Secret",
            { type: "password", autoComplete: "new-password" },
            "Sent with each call as a bearer token. It cannot be read again.",
          )}
          {endpointField("agentId", "Agent ID", { required: false }, "Only if the URL serves several agents.")}
        </>
      )}
      <Field
        label="Tasks at once"
        hint="A task that is paused or waits for a person does not count."
        error={reasonFor(error, "maxConcurrency")}
      >
        <input
          required
          type="number"
          min={1}
          max={100_000}
          value={maxConcurrency}
          onChange={({ target }) => edit.set({ maxConcurrency: target.value })}
        />
      </Field>
      {!isAboutAny(error, placed) && <FormError error={error} />}
      <Buttons>
        <Button onClick={cancel}>Cancel</Button>
        <Button type="submit" variant="primary" pending={edit.pending}>
          {bot ? "Save" : "Create bot"}
        </Button>
      </Buttons>
    </form>
  );
}
