import assert from "node:assert/strict";

/** Returns the API as the holder of a token sees it from outside the browser. */
export function apiOf(origin, token) {
  async function send(body, headers) {
    const response = await fetch(`${origin}/graphql`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, ...headers },
      body,
    });
    const { data, errors } = await response.json();
    assert.equal(errors, undefined, JSON.stringify(errors));
    return Object.values(data)[0];
  }
  /** Runs an operation, and returns its first field. */
  const call = (query, variables) => send(JSON.stringify({ query, variables }), { "Content-Type": "application/json" });
  /** Runs a mutation with one input, whose type is named after it. */
  const mutate = (name, input, fields = "__typename") =>
    call(`mutation ($input: ${name[0].toUpperCase()}${name.slice(1)}Input!) { ${name}(input: $input) { ${fields} } }`, {
      input,
    });
  /** Runs an operation with a file at a path of its variables. */
  function upload(query, variables, path, file) {
    const form = new FormData();
    form.set("operations", JSON.stringify({ query, variables }));
    form.set("map", JSON.stringify({ 0: [`variables.${path}`] }));
    form.set("0", file);
    return send(form);
  }

  return {
    token,
    call,
    mutate,
    upload,
    /** Creates a bot, and returns the API as it sees it. */
    async newBot(name, more = {}) {
      const { bot, secret } = await mutate("createBot", { name, maxConcurrency: 100, ...more }, "bot { id } secret");
      return { ...apiOf(origin, secret), id: bot.id };
    },
    /** Creates a task, and returns its id with those of its document and, if it was started, its execution and session. */
    async newTask(bot, input) {
      const fields = "task { id document { id } currentExecution { id session { id } } }";
      const { task } = await mutate("createTask", { botId: bot.id, ...input }, fields);
      const run = task.currentExecution;
      return { id: task.id, documentId: task.document.id, executionId: run?.id, sessionId: run?.session.id };
    },
    async signInLink(userId) {
      const { url } = await call("mutation ($id: ID) { createSignInLink(userId: $id) { url } }", { id: userId });
      return `/sign-in${new URL(url).hash}`;
    },

    // A bot's reports, each on a task that newTask started.
    steps: ({ executionId }, steps) =>
      call(
        "mutation ($id: ID!, $steps: [StepInput!]!) { reportSteps(executionId: $id, steps: $steps) { __typename } }",
        {
          id: executionId,
          steps: steps.map((step, orderIndex) => ({ orderIndex, ...step })),
        },
      ),
    say: ({ executionId }, messages) =>
      call(
        "mutation ($id: ID!, $all: [BotMessageInput!]!) { reportMessages(executionId: $id, messages: $all) { __typename } }",
        { id: executionId, all: messages },
      ),
    spend: ({ executionId }, usage) =>
      call("mutation ($id: ID!, $usage: UsageInput!) { reportUsage(executionId: $id, usage: $usage) { __typename } }", {
        id: executionId,
        usage,
      }),
    ask: ({ executionId }, input) => mutate("requestIntervention", { executionId, ...input }, "intervention { id }"),
    /** Asks as a runner does, so that rules apply. */
    askToRun: ({ executionId }, command) =>
      mutate("requestIntervention", {
        executionId,
        kind: "PERMISSION",
        prompt: `Run ${command}?`,
        details: { tool: "Bash", input: { command } },
        subject: { tool: "Bash", command },
        actions: [
          { label: "Allow", value: "allow" },
          { label: "Deny", value: "deny" },
        ],
      }),
    confine: ({ executionId }, level, blockedHosts) => mutate("reportSandbox", { executionId, level, blockedHosts }),
    deliver: ({ executionId }, name, content) =>
      upload(
        "mutation ($input: AddDeliverableInput!) { addDeliverable(input: $input) { deliverable { fileUrl } } }",
        { input: { executionId, file: null } },
        "input.file",
        new File([content], name),
      ),
    finish: ({ executionId }, input = {}) => mutate("finishExecution", { executionId, outcome: "COMPLETED", ...input }),
    /** Gives the task's one prompt, and its session, a diff. */
    async changed({ executionId }, patch, omitted) {
      const run = await call("query ($id: ID!) { execution(id: $id) { subtasks { nodes { id } } } }", {
        id: executionId,
      });
      const diffs = [{ of: ["CHECKPOINT", "SUBTASK", "SESSION"], fromRef: "before", patch: null, omitted }];
      const input = { subtaskId: run.subtasks.nodes[0].id, ref: "after", last: true, diffs };
      const query = "mutation ($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { __typename } }";
      return upload(query, { input }, "input.diffs.0.patch", new File([patch], "changes.patch"));
    },
  };
}

/** Writes a prompt on which agent.sh runs a script. */
export const script = (words, commands) => `${words}\n\n\`\`\`sh\n${commands}\n\`\`\``;

/** Returns what a function gives once that is truthy. */
export async function until(read) {
  for (const deadline = Date.now() + 120_000; ; assert.ok(Date.now() < deadline, `it never held: ${read}`)) {
    const value = await read();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
