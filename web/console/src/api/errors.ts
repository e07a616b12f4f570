import { CombinedGraphQLErrors, LinkError, ServerError } from "@apollo/client";

function extension(error: unknown, name: string): string | undefined {
  const value = CombinedGraphQLErrors.is(error) ? error.errors[0]?.extensions?.[name] : undefined;
  return typeof value === "string" ? value : undefined;
}

/** Returns the API's code for an error, such as CONFLICT. A server that cannot be reached is UNAVAILABLE. */
export function codeOf(error: unknown): string | undefined {
  if (CombinedGraphQLErrors.is(error)) return extension(error, "code");
  if (ServerError.is(error) && error.statusCode === 413) return "LIMIT_EXCEEDED";
  return LinkError.is(error) || error instanceof TypeError ? "UNAVAILABLE" : undefined;
}

/** Returns the input that the API refused, such as "schedule.timezone". */
export function fieldOf(error: unknown): string | undefined {
  return extension(error, "field");
}

/** Returns an error's message for display. Next to the field that it is about, the field's name can be left out. */
export function messageOf(error: unknown, { besideField = false, signingIn = false } = {}): string {
  if (!CombinedGraphQLErrors.is(error)) {
    if (codeOf(error) === "UNAVAILABLE") return "Errand cannot be reached. Check your connection, and try again.";
    return error instanceof Error ? error.message : String(error);
  }
  if (codeOf(error) === "UNAUTHENTICATED" && !signingIn && !fieldOf(error))
    return "You are signed out. Sign in again to go on.";
  const whole = error.errors[0]?.message ?? error.message;
  const prefix = `${fieldOf(error)}: `;
  const message = besideField && whole.startsWith(prefix) ? whole.slice(prefix.length) : whole;
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.?!]$/.test(message) ? "" : ".");
}
