// Keeps a list of tasks up to date in Apollo Client's cache, and prints it at each change.
//   npm install @apollo/client graphql graphql-ws rxjs ws
//   ERRAND_URL=http://127.0.0.1:7070 ERRAND_TOKEN=… node live-list.mjs
import { setTimeout as sleep } from "node:timers/promises";
import { ApolloClient, CombinedGraphQLErrors, gql, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { createClient } from "graphql-ws";
import { concatMap, lastValueFrom } from "rxjs";
import WebSocket from "ws";

globalThis.WebSocket ??= WebSocket; // Apollo reads it when a connection is refused, and Node before 22 has none

const socket = createClient({
  url: `${process.env.ERRAND_URL.replace(/^http/, "ws")}/graphql`,
  connectionParams: { Authorization: `Bearer ${process.env.ERRAND_TOKEN}` },
  retryAttempts: 0, // the loop below starts again
});
// A read that follows an event must not be answered by one that began before it.
const client = new ApolloClient({ link: new GraphQLWsLink(socket), cache: new InMemoryCache(), queryDeduplication: false });

const list = gql`query { eventCursor tasks(first: 20) { nodes { id title status } } }`;
const changes = gql`subscription ($after: Cursor!) { taskEvents(after: $after) { task { id title status } } }`;

// In React, this is useQuery(list, { fetchPolicy: "cache-only" }).
client.watchQuery({ query: list, fetchPolicy: "cache-only" }).subscribe(({ data }) => {
  if (data) console.log(data.tasks.nodes.map((task) => `${task.title}: ${task.status}`).join(", ") || "No tasks");
});

const read = () => client.query({ query: list, fetchPolicy: "network-only" });

// An event's task updates the cache by its id. Only a task that comes or goes needs the list read again.
async function apply({ data, error }) {
  if (error) throw error;
  if (["TaskCreated", "TaskDeleted"].includes(data.taskEvents.__typename)) await read();
}

for (;;) {
  try {
    const { data } = await read();
    await lastValueFrom(client.subscribe({ query: changes, variables: { after: data.eventCursor } }).pipe(concatMap(apply)));
  } catch (error) {
    const refused = CombinedGraphQLErrors.is(error) && error.errors[0].extensions?.code === "UNAUTHENTICATED";
    if (refused || error.message.includes("UNAUTHENTICATED")) throw error;
    console.error("Waiting for the server");
  }
  await sleep(1000);
}
