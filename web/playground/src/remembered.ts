import { browserStore } from "./store";

/** What `{{name}}` can stand for: where a result holds it, and the example that gives such a result. */
export const sources = {
  eventCursor: { path: "eventCursor", example: "WhoAmI" },
  botId: { path: "createBot.bot.id", example: "CreateBot" },
  botToken: { path: "createBot.secret", example: "CreateBot" },
  taskId: { path: "createTask.task.id", example: "StartTask" },
  executionId: { path: "claimExecution.execution.id", example: "BotClaims" },
  interventionId: { path: "requestIntervention.intervention.id", example: "BotAsks" },
};

type Name = keyof typeof sources;

/** The latest value that a result gave for each name. */
export const remembered = browserStore<Record<string, string>>("errand.playground.remembered");

/** Reports whether `{{name}}` stands for something. */
export function isRemembered(name: string): name is Name {
  return Object.hasOwn(sources, name);
}

/** Keeps the values that a result's data holds. */
export function remember(data: unknown): void {
  for (const [name, { path }] of Object.entries(sources)) {
    const value = path.split(".").reduce((parent, key) => (parent as Record<string, unknown> | null)?.[key], data);
    if (typeof value === "string") remembered.set({ ...remembered.get(), [name]: value });
  }
}

/** Drops every value that was kept while somebody else was signed in. */
export function rememberFor(actorId: string): void {
  if (remembered.get()?.actorId !== actorId) remembered.set({ actorId });
}

/** Drops every value. */
export function forget(): void {
  remembered.set(null);
}

/**
 * Fills in the variables or headers whose whole value is `{{name}}` or `Bearer {{name}}`. Braces in any other text
 * are left alone. It throws if a name has no value yet.
 */
export function fillIn(values: Record<string, unknown> = {}): Record<string, unknown> {
  return JSON.parse(JSON.stringify(values), (_key, value: unknown) => {
    const [, prefix = "", name = ""] = (typeof value === "string" && /^(Bearer )?\{\{(\w+)\}\}$/.exec(value)) || [];
    return isRemembered(name) ? prefix + recall(name) : value;
  });
}

function recall(name: Name): string {
  const value = remembered.get()?.[name];
  if (value) return value;
  throw new Error(`{{${name}}} has no value yet. Run the ${sources[name].example} example, or type one in its place.`);
}
