import type { FormattedExecutionResult } from "graphql";

/** The API's path, on the page's own origin. */
export const endpoint = "/graphql";

/** A GraphQL request. */
export interface Operation {
  query: string;
  operationName?: string;
  variables?: Record<string, unknown>;
}

/** An error from the API. `code` is a value of the schema's ErrorCode. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: unknown,
  ) {
    super(message);
  }
}

/** Sends an operation over HTTP. It throws only if no GraphQL response came back. */
export async function post<T>(operation: Operation, headers = new Headers()): Promise<FormattedExecutionResult<T>> {
  if (!headers.has("Content-Type")) headers.set("Content-Type", "application/json");
  if (!headers.has("Accept")) headers.set("Accept", "application/graphql-response+json, application/json");
  const response = await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(operation) }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, and try again.");
  });
  return response.json().catch(() => {
    throw new Error(`${endpoint} answered with HTTP ${response.status} and no GraphQL response. Try again.`);
  });
}

/** Returns an operation's data, or throws its first error as an ApiError. */
export async function call<T>(operation: Operation): Promise<T> {
  const { data, errors } = await post<T>(operation);
  const error = errors?.[0];
  if (error || !data) throw new ApiError(error?.message ?? "The server sent no data.", error?.extensions?.code);
  return data;
}

/** Reports whether the API refused a token, a password or a code. */
export function isUnauthenticated(error: unknown): boolean {
  return error instanceof ApiError && error.code === "UNAUTHENTICATED";
}

/** Returns what to show for anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
