import type { Fetcher, FetcherOpts, FetcherParams } from "@graphiql/toolkit";
import { getOperationAST, type OperationDefinitionNode, parse } from "graphql";
import { checkAccount } from "./account";
import { messageOf, post } from "./api";
import { fillIn, remember } from "./remembered";
import { feed, type Observer, subscribe } from "./subscription";

/** Runs what GraphiQL asks for: subscriptions over WebSocket, and the rest over HTTP. */
export const fetcher = fetchOrExplain as Fetcher; // Its type asks for GraphQLError instances, but it only prints them.

async function fetchOrExplain(params: FetcherParams, options?: FetcherOpts): Promise<unknown> {
  try {
    // GraphiQL's own introspection, which has no editor's document, must work whatever the tab's headers hold.
    if (params.operationName === "IntrospectionQuery" && !options?.documentAST) {
      return await post({ query: params.query });
    }
    return await run(params, options?.headers);
  } catch (error) {
    // GraphiQL would show a thrown error with its stack.
    return { errors: [{ message: messageOf(error) }] };
  }
}

async function run(params: FetcherParams, typedHeaders?: Record<string, unknown>) {
  feed.set(null);
  const headers = new Headers(Object.entries(fillIn(typedHeaders)).map(([name, value]) => [name, String(value)]));

  const definition = definitionOf(params);
  const operation = {
    query: params.query,
    operationName: definition?.name?.value,
    variables: fillIn(params.variables),
  };
  if (definition?.operation === "subscription") {
    const authorization = headers.get("Authorization");
    return { subscribe: (observer: Observer) => ({ unsubscribe: subscribe(operation, authorization, observer) }) };
  }

  const result = await post(operation, headers);
  remember(result.data);
  if (result.errors?.some((error) => error.extensions?.code === "UNAUTHENTICATED")) void checkAccount();
  return result;
}

/** Finds the operation to run. For a syntax error it finds none, and the server says what is wrong. */
function definitionOf({ query, operationName }: FetcherParams): OperationDefinitionNode | null | undefined {
  try {
    const document = parse(query);
    // GraphiQL's operationName lags behind the editor, so a document's only operation comes first.
    return getOperationAST(document) ?? getOperationAST(document, operationName);
  } catch {
    return null;
  }
}
