/** What the forms call the API's inputs, where that is not the input's name written out. */
const labels: Record<string, string> = {
  after: "Waits for",
  arguments: "Parameters",
  botId: "Bot",
  botIds: "Bots",
  condition: "Only if",
  content: "Text",
  current: "Current password",
  "digest.time": "Time of the report",
  expiresAt: "Expires",
  initialPretasks: "Prompts to queue",
  maxAttempts: "Attempts",
  maxChildren: "Child tasks",
  maxConcurrency: "Tasks at once",
  maxCostUsd: "Cost limit",
  maxTokens: "Tokens a day",
  new: "New password",
  onCheckFailure: "If a check still fails",
  reviewerId: "Reviewer",
  server: "ntfy server",
  timeoutSeconds: "Timeout",
  timezone: "Time zone",
  types: "Events",
  unansweredSeconds: "Wait for an answer",
  url: "URL",
};

/** Inputs that no person types, and whose names would tell them nothing. */
const internal = /^(id|idempotencyKey|ifRevision|baseVersion|(task|session|execution|user|subtask)Id)$/;

/** Returns a form's words for an input such as "schedule.timezone" or "initialPretasks[2]", or "" if it has none. */
export function labelOfField(field: string): string {
  const whole = field.replace(/\[\d+]/g, "");
  const name = whole.split(".").at(-1) ?? "";
  if (internal.test(name)) return "";
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return labels[whole] ?? labels[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}
