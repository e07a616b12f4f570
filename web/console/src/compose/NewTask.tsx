import { Play } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useLocation } from "wouter";
import { useAction } from "../api/action";
import { fieldOf } from "../api/errors";
import { ComposeCreateDocument, ComposeStartDocument } from "../api/generated";
import { useAddress } from "../ui/address";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { useSave } from "./save";
import { TaskForm } from "./TaskForm";
import { type Bots, settingsOf, type Values, valuesOf } from "./values";

const keySpent = new Error("This draft made a task that has since been deleted. Send it again to create another.");
const overtaken = new Error(
  "This draft already made a task, whose instructions have been edited since. Copy yours into that task, and discard this draft.",
);

export function NewTask({ bots }: { bots: Bots }): ReactNode {
  const [, go] = useLocation();
  const { params, replace } = useAddress();
  const draft = useDraft<Partial<Values>>("new task", {});
  // A failed request may still have reached the server, so its idempotency key is kept across edits until a task is
  // known to exist.
  const sentKey = useDraft<string | null>("new task's key", null);
  const create = useAction(ComposeCreateDocument, { inline: true });
  const startLate = useAction(ComposeStartDocument);
  const save = useSave();
  const [starting, setStarting] = useState(false);
  const pending = create.pending || save.pending || startLate.pending;

  const preset = params.get("bot");
  const botId = [preset, draft.value.botId].find((id) => bots.some((bot) => bot.id === id));
  const values = { ...valuesOf(), ...draft.value, botId: botId ?? (bots.length === 1 ? bots[0]?.id : undefined) ?? "" };
  const scheduled = values.plan.kind !== "NONE";

  function change(changed: Partial<Values>): void {
    draft.set({ ...values, ...changed });
    if (preset && changed.botId !== undefined) replace({ bot: null });
  }

  function forget(): void {
    draft.clear();
    sentKey.set(null);
  }

  const spent = fieldOf(create.error) === "idempotencyKey";
  const renewKey = useEffectEvent(() => {
    draft.set(values);
    sentKey.set(null);
  });
  useEffect(() => {
    if (spent) renewKey();
  }, [spent]);

  async function submit(button: string | undefined): Promise<void> {
    const start = button === "start";
    setStarting(start);
    const key = sentKey.value ?? draft.key;
    sentKey.set(key);
    const input = { ...settingsOf(values), instructions: values.instructions, start, idempotencyKey: key };
    const task = (await create.run({ input }))?.createTask.task;
    if (!task) return;
    if (sentKey.value) {
      // This may be the task that an earlier request created, with the values that the form had then.
      if (!(await save.run(task, values, 1))) return;
      if (start && task.status === "UPCOMING" && !(await startLate.run({ id: task.id, key }))) return;
    }
    forget();
    go(`/tasks/${task.id}`, { replace: true });
  }

  return (
    <TaskForm
      label="New task"
      bots={bots}
      values={values}
      error={spent ? keySpent : (create.error ?? (fieldOf(save.error) === "baseVersion" ? overtaken : save.error))}
      pending={pending}
      onChange={change}
      onSubmit={submit}
      onDiscard={draft.edited ? forget : undefined}
    >
      <Button type="submit" value="save" variant={scheduled ? "primary" : "plain"} pending={pending && !starting}>
        Create
      </Button>
      <Button
        type="submit"
        value="start"
        variant={scheduled ? "plain" : "primary"}
        icon={Play}
        pending={pending && starting}
      >
        Create and start
      </Button>
    </TaskForm>
  );
}
