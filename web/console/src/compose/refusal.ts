import { fieldOf, isAboutAny } from "../api/errors";

export const foldedFields = [
  "description",
  "timeoutSeconds",
  "maxAttempts",
  "tokenBudget",
  "maxCostUsd",
  "model",
  "maxChildren",
  "condition",
  "variables",
  "parameters",
  "arguments",
  "unansweredSeconds",
];

const placed =
  /^(title|botId|project|instructions|content|baseVersion|after|base|land|maxRounds|reviewerId|initialPretasks\[\d+]|schedule\.(at|time|cron|timezone))$/;

/** Returns whether the form shows this error beside a field. Any other goes above the buttons. */
export function hasPlace(error: unknown): boolean {
  const field = fieldOf(error) ?? "";
  return placed.test(field) || isAboutAny(error, foldedFields);
}
