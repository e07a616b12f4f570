import { CombinedGraphQLErrors, ServerError } from "@apollo/client";
import { print } from "graphql";
import { endpoint } from "../../api/client";
import { PanelSendMessageDocument } from "../../api/generated";

/** Sends a message with files, as a GraphQL multipart request. It throws the same errors as the Apollo client. */
export async function sendWithFiles(
  message: { executionId: string; body: string; idempotencyKey: string },
  files: File[],
): Promise<void> {
  const form = new FormData();
  const input = { ...message, attachments: files.map(() => null) };
  const paths = files.map((_, index) => [index, [`variables.input.attachments.${index}`]]);
  form.set("operations", JSON.stringify({ query: print(PanelSendMessageDocument), variables: { input } }));
  form.set("map", JSON.stringify(Object.fromEntries(paths)));
  for (const [index, file] of files.entries()) form.set(String(index), file);

  const response = await fetch(endpoint, { method: "POST", body: form });
  const result = await response.json().catch(() => undefined);
  if (result?.errors) throw new CombinedGraphQLErrors(result);
  if (!result?.data) {
    const why = response.status === 413 ? "These files are too large." : "The message may not have arrived. Try again.";
    throw new ServerError(why, { response, bodyText: "" });
  }
}
