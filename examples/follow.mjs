// Prints each event of one task, once and in order, through any outage.
//   npm install graphql graphql-ws ws
//   ERRAND_URL=http://127.0.0.1:7070 ERRAND_TOKEN=… node follow.mjs TASK_ID
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "graphql-ws";
import WebSocket from "ws";

const client = createClient({
  url: `${process.env.ERRAND_URL.replace(/^http/, "ws")}/graphql`,
  webSocketImpl: WebSocket,
  connectionParams: { Authorization: `Bearer ${process.env.ERRAND_TOKEN}` },
  retryAttempts: Infinity,
  retryWait: (retries) => sleep(Math.min(200 * 2 ** retries, 10_000) * (0.5 + Math.random())),
  shouldRetry: (closed) => closed.code !== 4403, // the token was refused
});

function fail(problem) {
  console.error(problem.reason ?? problem[0]?.message ?? problem);
  process.exit(1);
}

// 1. Read the state, and the cursor that goes with it.
const id = process.argv[2];
const query = "query ($id: ID!) { eventCursor task(id: $id) { title status } }";
const { value: state } = await client.iterate({ query, variables: { id } }).next().catch(fail);
if (!state.data?.task) fail(state.errors ?? `there is no task ${id}`);
console.log(state.data.task.title, state.data.task.status);

// 2. Subscribe after that cursor.
const variables = { id, after: state.data.eventCursor };
const subscription = `subscription ($id: ID!, $after: Cursor!) {
  taskEvents(taskId: $id, after: $after) { cursor __typename }
}`;
client.subscribe({ query: subscription, variables }, {
  next({ data, errors }) {
    if (errors) fail(errors);
    console.log(data.taskEvents.cursor, data.taskEvents.__typename);
    // 3. Keep the cursor. The client sends these same variables when it reconnects.
    variables.after = data.taskEvents.cursor;
  },
  error: fail,
  complete() {},
});
