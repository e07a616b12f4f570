// Subscribes after a cursor with the named client. Prints each event's type, and an error's code.
import { createClient } from "graphql-sse";
import { SubscriptionClient } from "subscriptions-transport-ws";
import WebSocket from "ws";

const [name, after] = process.argv.slice(2);
const url = `${process.env.ERRAND_URL}/graphql`;
const headers = { Authorization: `Bearer ${process.env.ERRAND_TOKEN}` };
const request = { query: "subscription ($after: Cursor) { events(after: $after) { __typename } }", variables: { after } };
const sink = {
  next: ({ data, errors }) => console.log(errors ? errors[0].extensions.code : data.events.__typename),
  error: (error) => console.log(error.extensions?.code ?? error),
  complete() {},
};

if (name === "graphql-sse") {
  createClient({ url, headers }).subscribe(request, sink);
} else {
  new SubscriptionClient(url.replace(/^http/, "ws"), { connectionParams: headers }, WebSocket).request(request).subscribe(sink);
}
