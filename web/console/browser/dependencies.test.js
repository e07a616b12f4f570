import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook } from "./page.js";

test("dependencies", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const graph = panel.getByRole("region", { name: "Dependencies" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const row = (hasText) => graph.getByRole("listitem").filter({ hasText });
  const end = ({ executionId }, outcome) => bot.mutate("finishExecution", { executionId, outcome });

  const schema = await admin.newTask(bot, { title: "Change the schema", start: true });
  const server = await admin.newTask(bot, { title: "Port the <b>server</b>", start: true, after: [schema.id] });
  const client = await admin.newTask(bot, { title: "Port the client", start: true, after: [schema.id] });

  await t.test("the form picks tasks to wait for, and refuses a cycle", async () => {
    await go(page, "/tasks/new");
    await page.getByLabel("Title", { exact: true }).fill("Write the release notes");
    for (const title of ["Port the <b>server</b>", "Port the client"]) {
      await page.getByLabel("Wait for a task").fill("port");
      await button(title).click();
    }
    await page.getByLabel("Wait for a task").fill("schema");
    await button("Change the schema").waitFor();
    await inEachLook(page, "after-form", async () => {
      await page.getByLabel("Wait for a task").evaluate((input) => input.scrollIntoView({ block: "center" }));
      await assertAccessible(page);
    });
    await button("Create").click();
    await row("Write the release notes").waitFor();
    const id = new URL(page.url()).pathname.split("/").at(-1);
    const { after } = await admin.call("query ($id: ID!) { task(id: $id) { after } }", { id });
    assert.deepEqual(after, [server.id, client.id]);

    await go(page, `/tasks/${schema.id}/edit`);
    await page.getByLabel("Wait for a task").fill("release");
    await button("Write the release notes").click();
    await button("Save").click();
    await page.getByRole("alert").filter({ hasText: "would make a cycle" }).waitFor();
    await button("Do not wait for Write the release notes").click();
  });

  await t.test("the graph follows its tasks, and a failure asks what to do", async () => {
    await go(page, `/tasks/${server.id}`);
    await panel.getByText("Waiting for other tasks").waitFor();
    await end(schema, "FAILED");
    await row("Change the schema").getByText("Failed").waitFor();
    await row("Port the client").getByText("Needs an answer").waitFor();
    await inEachLook(page, "dependency-graph", async () => {
      await graph.scrollIntoViewIfNeeded();
      await assertAccessible(page);
    });
    await panel.getByRole("button", { name: "Go on without it" }).click();
    await panel.getByText("Waiting for the bot").waitFor();
    await end(server, "COMPLETED");
    await row("Port the <b>server</b>").getByText("Completed").waitFor();
  });
});
