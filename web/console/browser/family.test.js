import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook } from "./page.js";

test("templates, child tasks and conditions", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  await admin.newBot("reviewer");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const read = (id, fields) => admin.call(`query ($id: ID!) { task(id: $id) { ${fields} } }`, { id });
  let id;

  await t.test("the form makes a template, and starting it asks for its values", async () => {
    await go(page, `/tasks/new?bot=${bot.id}`);
    await page.getByLabel("Title", { exact: true }).fill("Port a module");
    await page.getByLabel("Instructions", { exact: true }).fill("Port {{module}} to {{language}}");
    await page.getByLabel("Reviewer").selectOption({ label: "reviewer" });
    await page.getByText("More options").click();
    await page.getByLabel("Child tasks").fill("2");
    await page.getByLabel("Model").fill("opus");
    await page.getByLabel("Parameters").fill("module");
    await button("Create").click();
    await page.getByRole("alert").filter({ hasText: "{{language}}, which is not a parameter" }).waitFor();
    await page.getByLabel("Parameters").fill("module\nlanguage=Go");
    await inEachLook(page, "run-options", () => assertAccessible(page));
    await button("Create").click();

    await panel.getByRole("button", { name: "Start", exact: true }).click();
    await page.getByLabel("module", { exact: true }).fill("<b>cart</b>");
    await inEachLook(page, "arguments", () => assertAccessible(page));
    await page.getByRole("dialog").getByRole("button", { name: "Start" }).click();
    await panel.getByText("Port <b>cart</b> to Go").waitFor();
    id = new URL(page.url()).pathname.split("/").at(-1);
    assert.deepEqual(await read(id, "model maxChildren reviewer { name }"), {
      model: "opus",
      maxChildren: 2,
      reviewer: { name: "reviewer" },
    });
  });

  await t.test("a parent shows its children live, and a child leads back", async () => {
    const executionId = (await read(id, "currentExecution { id }")).currentExecution.id;
    for (const title of ["Port the totals", "Port the discounts"]) {
      await bot.mutate("createChildTask", { executionId, title, instructions: title });
    }
    const children = panel.getByRole("region", { name: "Child tasks" });
    await children.getByText("Not started yet").nth(1).waitFor();
    await bot.mutate("finishExecution", { executionId, outcome: "COMPLETED" });
    await panel.getByText("Waiting for its child tasks").first().waitFor();
    await inEachLook(page, "children", () => assertAccessible(page));
    await children.getByRole("link", { name: "Port the totals" }).click();
    await panel.getByRole("link", { name: "Port a module" }).waitFor();
  });

  await t.test("skipped runs take one line in the history", async () => {
    const task = await admin.newTask(bot, { title: "Triage", condition: "changed" });
    const { secret } = await admin.call("mutation ($id: ID!) { setTrigger(input: { taskId: $id }) { secret } }", task);
    for (let run = 0; run < 3; run++) {
      const headers = { Authorization: `Bearer ${secret}` };
      await fetch(new URL(`/triggers/${task.id}`, page.url()), { method: "POST", headers, body: "{}" });
      const executionId = (await read(task.id, "currentExecution { id }")).currentExecution.id;
      await bot.mutate("reportCondition", { executionId, isMet: run === 0 });
      if (run === 0) await bot.mutate("finishExecution", { executionId, outcome: "COMPLETED" });
    }
    await go(page, `/tasks/${task.id}`);
    await panel.getByText("Executions").click();
    const history = panel.getByRole("list", { name: "Executions" }).getByRole("listitem");
    await history.filter({ hasText: "2 runs skipped" }).waitFor();
    assert.equal(await history.count(), 2);
    await inEachLook(page, "skipped-runs", () => assertAccessible(page));
  });
});
