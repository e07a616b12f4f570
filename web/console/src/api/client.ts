import { ApolloClient, HttpLink, InMemoryCache, type OperationVariables, type TypedDocumentNode } from "@apollo/client";
import { possibleTypes } from "./generated";

/** The API client. It authenticates with an HttpOnly cookie. */
export const endpoint = "/graphql";

const merged = { merge: true };

export const client = new ApolloClient({
  link: new HttpLink({ uri: endpoint }),
  cache: new InMemoryCache({
    possibleTypes,
    // These types have no id, so the cache stores them inside their parent object.
    typePolicies: {
      Viewer: merged,
      Usage: merged,
      Diff: merged,
      Schedule: merged,
      ExecutionError: merged,
      Landing: merged,
      BranchState: merged,
      PullRequest: merged,
    },
  }),
  // A query that follows an event must not be deduplicated with one that started before the event.
  queryDeduplication: false,
});

/** Runs a query against the server, bypassing the cache. */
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
