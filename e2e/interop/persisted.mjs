// Runs a query and a mutation twice each through Apollo's persisted-query link.
// Prints each request's method and whether it held the query's text, and each result.
import { createHash } from "node:crypto";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";

const [method, bot] = process.argv.slice(2);
const http = new HttpLink({
  uri: `${process.env.ERRAND_URL}/graphql`,
  headers: { Authorization: `Bearer ${process.env.ERRAND_TOKEN}` },
  fetch(url, options) {
    console.log(options.method, JSON.parse(options.body ?? "{}").query ? "text" : "hash");
    return fetch(url, options);
  },
});
const persisted = new PersistedQueryLink({
  sha256: (query) => createHash("sha256").update(query).digest("hex"),
  useGETForHashedQueries: method === "GET",
});
const client = new ApolloClient({ cache: new InMemoryCache(), link: persisted.concat(http) });

const query = gql`{ viewer { role } }`;
const mutation = gql`mutation ($bot: ID!, $title: String!) { createTask(input: { botId: $bot, title: $title }) { task { title } } }`;
for (const title of ["First", "Second"]) {
  console.log((await client.query({ query, fetchPolicy: "no-cache" })).data.viewer.role);
  console.log((await client.mutate({ mutation, variables: { bot, title } })).data.createTask.task.title);
}
