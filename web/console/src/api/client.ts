import { ApolloClient, HttpLink, InMemoryCache, type OperationVariables, type TypedDocumentNode } from "@apollo/client";
import { possibleTypes } from "./generated";

/** The API. The sign-in travels in a cookie that scripts cannot read. */
export const endpoint = "/graphql";

const merged = { merge: true };

export const client = new ApolloClient({
  link: new HttpLink({ uri: endpoint }),
  cache: new InMemoryCache({
    possibleTypes,
    // These have no id, and belong to whatever holds them.
    typePolicies: { Viewer: merged, Usage: merged, Diff: merged, Schedule: merged, ExecutionError: merged },
  }),
  // A read that follows an event must not be answered by one that began before it.
  queryDeduplication: false,
});

/** Reads a query from the server, and keeps nothing of it. */
export async function readOnce<Data, Variables extends OperationVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const { data } = await client.query({
    query: query as TypedDocumentNode<Data, OperationVariables>,
    variables,
    fetchPolicy: "no-cache",
  });
  return data as Data;
}
