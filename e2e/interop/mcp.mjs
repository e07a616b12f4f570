// A bot from start to end, on the official TypeScript MCP client. It prints what it learns at each step.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(token) {
  const client = new Client({ name: "interop", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", process.env.ERRAND_URL), { requestInit }));
  return client;
}

await connect("wrong").catch((error) => console.log(error.code, /the token is wrong/.test(error.message)));

const client = await connect(process.env.ERRAND_TOKEN);
// Once it has listed the tools, the client checks each result against its schema.
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  return result.isError ? result.content[0].text : result.structuredContent;
}

const { executionId, title } = await call("get_task", { idempotencyKey: "first" });
console.log(title);
await call("report_steps", { executionId, steps: [{ orderIndex: 0, title: "Count", status: "IN_PROGRESS" }] });

let asked = await call("ask_human", { executionId, question: "Which year?", actions: ["2025", "2026"] });
console.log(asked.status);
while (asked.status === "PENDING") {
  asked = await call("ask_human", { executionId, questionId: asked.questionId });
}

await call("deliver_file", { executionId, name: "year.txt", content: asked.answer.action });
const { uploadUrl } = await call("deliver_file", { executionId, name: "data.bin" });
console.log((await fetch(uploadUrl, { method: "PUT", body: new Uint8Array(100_000) })).status);

console.log((await call("finish_task", { executionId, summary: `Counted ${asked.answer.action}.` })).status);
console.log(await call("report_steps", { executionId, steps: [] }));
await client.close();
