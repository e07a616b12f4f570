import { CombinedGraphQLErrors, LinkError, ServerError } from "@apollo/client";
import { labelOfField } from "./fields";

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

/** Returns an error's message in the forms' words. Next to the field that it is about, the field's name is left out. */
export function messageOf(error: unknown, { besideField = false, signingIn = false } = {}): string {
  if (!CombinedGraphQLErrors.is(error)) {
    if (codeOf(error) === "UNAVAILABLE") return "Errand cannot be reached. Check your connection, and try again.";
    return error instanceof Error ? error.message : String(error);
  }
  if (codeOf(error) === "UNAUTHENTICATED" && !signingIn && !fieldOf(error))
    return "You are signed out. Sign in again to go on.";
  const whole = error.errors[0]?.message ?? error.message;
  const field = fieldOf(error) ?? "";
  if (field === "ifRevision") return "Somebody else has just changed this too. Save again to see how.";
  const hasField = whole.startsWith(`${field}: `);
  const label = hasField && !besideField ? labelOfField(field) : "";
  const reason = hasField ? whole.slice(field.length + 2) : whole;
  const message = label ? `${label}: ${reason}` : reason.charAt(0).toUpperCase() + reason.slice(1);
  return message + (/[.?!]$/.test(message) ? "" : ".");
}

/** Returns the server's reason if it is about this field. Without an index, a list stands for its entries too. */
export function reasonFor(error: unknown, field: string): string | undefined {
  const refused = fieldOf(error);
  return refused === field || refused?.startsWith(`${field}[`) ? messageOf(error, { besideField: true }) : undefined;
}

/** Returns whether an error is about one of a form's fields, which then shows it. */
export const isAboutAny = (error: unknown, fields: string[]): boolean =>
  fields.some((field) => reasonFor(error, field));
