// Fills a workspace with one of everything, for the tour of every page.
import { script, until } from "./api.js";

const done = (title, tokenUsage, duration) => ({ title, status: "COMPLETED", tokenUsage, duration });
const choices = (...labels) => labels.map((label) => ({ label, value: label.toLowerCase() }));

const server = `import { createServer } from "node:http";
import { routes } from "./routes.js";

const port = Number(process.env.PORT ?? 3000);

export const server = createServer((request, response) => {
  const handle = routes[request.url];
  if (!handle) return response.writeHead(404).end();
  handle(request, response);
});

server.listen(port);`;

/** Returns the ids of what it made. startRunner gets the token of the bot that needs a real runner. */
export async function fillWithSample(admin, startRunner) {
  const coder = await admin.newBot("builder", {
    maxConcurrency: 4,
    instructions: "Keep changes **small**, and run the tests before you finish.",
  });
  const bot = await admin.newBot("researcher");
  await startRunner(coder.token);
  await admin.mutate("addMember", { email: "reviewer@example.com", name: "Reviewer", role: "VIEWER" });
  await admin.mutate("createToken", { name: "deploy script" });
  await admin.mutate("createWebhook", { url: "http://127.0.0.1:1/hooks/errand", types: ["RunSkipped"] });

  const coded = await admin.newTask(coder, {
    title: "Add a health route",
    start: true,
    instructions: script(
      "Write a small HTTP server.",
      `errand step "Write the server"\nmkdir src\ncat >src/server.js <<'END'\n${server}\nEND\necho 'export const routes = {};' >src/routes.js\necho Wrote two files`,
    ),
    initialPretasks: [
      script(
        "Add `/health`, and use port 8080.",
        `sed s/3000/8080/ src/server.js >new && mv new src/server.js\nprintf 'export const routes = {\\n  "/health": (_, response) => response.end("ok"),\\n};\\n' >src/routes.js`,
      ),
      script("Run the tests.", "echo 'No tests were found' >&2; exit 1"),
      "Describe the route in the README.",
      "Add a changelog entry.",
    ],
  });

  const start = (title, more) => admin.newTask(bot, { title, start: true, ...more });
  const failed = await start("Check the mirror for broken links");
  await bot.confine(failed, "BASIC");
  await bot.steps(failed, [done("Fetch the site map", 2100, 4), { title: "Follow each link", status: "IN_PROGRESS" }]);
  await bot.finish(failed, { outcome: "FAILED", error: { message: "The mirror answered 502 to every request." } });

  const completed = await start("Weekly dependency report", {
    schedule: { frequency: "WEEKLY", dayOfWeek: 1, time: "07:30" },
  });
  await bot.confine(completed, "OFF");
  await bot.steps(completed, [done("List outdated packages", 5400, 21), done("Write the report", 12800, 64)]);
  await bot.spend(completed, { inputTokens: 14200, outputTokens: 4000, cacheReadTokens: 88000, costUsd: 0.21 });
  await bot.deliver(
    completed,
    "report.md",
    "# Dependencies\n\n| Package | Now | Latest |\n|---|---|---|\n| left | 1.2 | 2.0 |\n",
  );
  await bot.deliver(completed, "packages.csv", "package,now,latest\nleft,1.2,2.0\n");
  await bot.finish(completed, { summary: "One package has a new major version. See `report.md`." });

  await admin.newTask(bot, {
    title: "Triage new issues",
    schedule: { frequency: "DAILY", time: "06:00", timezone: "Europe/Berlin" },
  });
  const upcoming = await admin.newTask(bot, {
    title: "Draft the release notes",
    instructions: "Summarise the merged changes.",
  });
  await admin.call(
    "mutation ($id: ID!, $input: UpdateDocumentInput!) { updateDocument(id: $id, input: $input) { __typename } }",
    {
      id: upcoming.documentId,
      input: {
        content: "Summarise the merged changes.\n\n- Group them by area.\n- Put **breaking** ones first.",
        summary: "Ask for groups",
      },
    },
  );

  const paused = await start("Translate the onboarding guide");
  await bot.steps(paused, [
    done("Read the guide", 8000, 12),
    { title: "Translate part 2 of 5", status: "IN_PROGRESS" },
  ]);
  await admin.call("mutation ($id: ID!) { pauseTask(id: $id) { __typename } }", { id: paused.id });

  const curious = await start("Plan the search rewrite");
  await bot.ask(curious, { prompt: "Which languages must search support at launch?" });

  const running = await start("Compare three hosted databases");
  await bot.steps(running, [
    done("Collect prices", 9100, 48),
    { title: "Read each one's limits", status: "IN_PROGRESS", tokenUsage: 3300 },
    { title: "Write the comparison" },
  ]);
  await bot.spend(running, { inputTokens: 10200, outputTokens: 2200, costUsd: 0.09 });

  const confined = await start("Upgrade the build tools", { project: "site" });
  for (const [effect, kind, pattern, project] of [
    ["ALLOW", "COMMAND", "npm test"],
    ["ALLOW", "HOST", "*.cdn.example.com", "site"],
    ["ASK", "COMMAND", "npm publish", "site"],
    ["DENY", "HOST", "telemetry.example.com"],
    ["DENY", "TOOL", "mcp__github__*"],
  ]) {
    await admin.mutate("addRule", { effect, kind, pattern, project });
  }
  await bot.confine(confined, "FULL", ["localhost:5432", "eu.cdn.example.com:443", "telemetry.example.com:443"]);
  await bot.changed(confined, "", [{ path: ".env.local", reason: "holds secrets" }]);
  await bot.askToRun(confined, "npm test");
  await bot.askToRun(confined, "git clean -xdf");

  const asking = await start("Remove unused database indexes", {
    instructions: "Find indexes that no query uses, and drop them.",
  });
  await bot.steps(asking, [
    done("Read the query statistics", 6200, 18),
    done("Check each index against the code", 21400, 95),
    { title: "Drop the unused indexes", status: "IN_PROGRESS", tokenUsage: 1900 },
    { title: "Measure the write speed again" },
  ]);
  await bot.spend(asking, { inputTokens: 24600, outputTokens: 4900, cacheReadTokens: 130000, costUsd: 0.34 });
  await bot.say(asking, [
    { kind: "THOUGHT", body: "The statistics cover 41 days, which includes a month's end." },
    {
      kind: "TOOL_CALL",
      body: "Grep orders_by_status",
      data: { tool: "Grep", input: { pattern: "orders_by_status" } },
    },
    { kind: "TOOL_RESULT", body: "migrations/0007_orders.sql:12" },
    { kind: "LOG", body: "2 of 31 indexes were never scanned" },
    {
      body: "Two indexes have not been scanned in 41 days:\n\n- `orders_by_status` (412 MB)\n- `users_by_nickname` (38 MB)",
    },
  ]);
  await bot.deliver(asking, "unused-indexes.md", "# Unused indexes\n\n- `orders_by_status`\n- `users_by_nickname`\n");
  await bot.ask(asking, {
    kind: "PERMISSION",
    prompt: "Run this command?",
    stepOrderIndex: 2,
    actions: choices("Allow", "Deny"),
    details: { tool: "Bash", input: { command: "psql staging -c 'DROP INDEX CONCURRENTLY orders_by_status'" } },
  });

  await until(
    async () =>
      (await admin.call("query ($id: ID!) { task(id: $id) { status } }", { id: coded.id })).status === "FAILED",
  );
  return { coder, bot, coded, failed, completed, upcoming, paused, curious, confined, running, asking };
}
