import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { go, settled } from "./page.js";
import { startRunner } from "./server.js";

test("a task's work", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  const page = await visit(t, await admin.signInLink(), {
    reducedMotion: "reduce",
    viewport: { width: 1280, height: 800 },
  });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const part = (name) => page.getByRole("navigation", { name: "Parts of the task" }).getByRole("link", { name });
  const read = ({ id }, fields) => admin.call(`query ($id: ID!) { task(id: $id) { ${fields} } }`, { id });

  await t.test("an attached file stays with its text through a visit to the overview", async () => {
    const task = await admin.newTask(bot, { title: "Attach", start: true });
    await bot.steps(task, [{ title: "Think" }]);
    await go(page, `/tasks/${task.id}?view=channel`);
    await panel.getByRole("textbox").fill("See this");
    await panel
      .locator("input[type=file]")
      .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("hi") });
    await part("Overview").click();
    await panel.getByText("notes.txt").waitFor({ state: "detached" });
    await page.goBack();
    await panel.getByRole("list", { name: "Attachments" }).getByText("notes.txt").waitFor();
    assert.equal(await panel.getByRole("textbox").inputValue(), "See this");
  });

  await t.test("a prompt is shown as typed", async () => {
    const typed = "fix __init__.py, 2*3*4";
    const task = await admin.newTask(bot, { title: "Typed", instructions: typed, start: true });
    await bot.steps(task, [{ title: "Think" }]);
    for (const path of ["", "/work?prompt=1"]) {
      await page.goto(`/tasks/${task.id}${path}`);
      await page.getByRole("main").getByText(typed).first().waitFor();
      assert.equal(await page.getByText("fix init.py").count(), 0);
    }
  });

  await t.test(
    "the queue is reached from the task, has room for six, and a prompt lands where it is dropped",
    async () => {
      const task = await admin.newTask(bot, { title: "Six", start: true, initialPretasks: [..."ABCDEF"] });
      await go(page, `/tasks/${task.id}`);
      await part("Queue").click();
      await button("Move: F").waitFor();
      await settled(page);
      assert.equal(new URL(page.url()).pathname, `/tasks/${task.id}/work`);
      for (const name of "ABCDEF") {
        const isUncovered = (handle) => {
          const { x, y, width, height } = handle.getBoundingClientRect();
          return handle.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        };
        assert.ok(await button(`Move: ${name}`).evaluate(isUncovered), name);
      }
      await button("Move: A").hover();
      const target = await button("Move: C").boundingBox();
      await page.mouse.down();
      await page.mouse.move(target.x, target.y + target.height / 2, { steps: 4 });
      await page.getByText("over place 3 of 6").waitFor({ state: "attached" });
      await page.mouse.up();
      await until(async () => {
        const { session } = (await read(task, "currentExecution { session { pretasks { content } } }"))
          .currentExecution;
        return session.pretasks.map(({ content }) => content).join("") === "BCADEF";
      });
    },
  );

  await t.test("delivered files stay through the next prompt", async () => {
    const task = await admin.newTask(bot, { title: "Delivers", start: true, initialPretasks: ["Next"] });
    await bot.deliver(task, "report.txt", "Findings");
    await bot.finish(task);
    const { id } = await until(async () => {
      const { currentExecution } = await read(task, "currentExecution { id }");
      return currentExecution.id !== task.executionId && currentExecution;
    });
    await bot.finish({ executionId: id });
    await go(page, `/tasks/${task.id}?tab=finished`);
    await panel.getByText("report.txt").waitFor();
    await page.getByRole("article", { name: "Delivers" }).getByText("1 deliverable").waitFor();
  });

  await t.test("a choice that needs words is not sent without them", async () => {
    const task = await admin.newTask(bot, { title: "Asks", start: true });
    const actions = [
      { label: "Red", value: "red" },
      { label: "Something else", value: "other", needsMessage: true },
    ];
    await bot.ask(task, { kind: "QUESTION", prompt: "Which colour?", actions });
    await go(page, `/tasks/${task.id}`);
    await button("Something else").click();
    await panel.locator("textarea:focus").waitFor();
    assert.equal((await read(task, "status")).status, "PENDING_ACTION");
    await page.keyboard.type("Green");
    await button("Something else").click();
    await until(async () => (await read(task, "status")).status === "IN_PROGRESS");
  });

  await t.test("a prompt shows its attempt and its errors", async () => {
    const task = await admin.newTask(bot, { title: "Twice", start: true, maxAttempts: 2 });
    const retryAt = new Date().toISOString();
    await bot.finish(task, { outcome: "FAILED", error: { message: "The first error", retryable: true, retryAt } });
    const { id } = await until(async () => {
      const { currentExecution } = await read(task, "currentExecution { id waitingFor }");
      return currentExecution.id !== task.executionId && currentExecution.waitingFor === "BOT" && currentExecution;
    });
    await bot.finish({ executionId: id }, { outcome: "FAILED", error: { message: "It exited:\nThe second error" } });
    await go(page, `/tasks/${task.id}/work?prompt=1`);
    await page.getByText("Attempt 2. The one before failed: The first error").waitFor();
    await page.getByText("The second error").first().waitFor();
  });

  await t.test("errors and time zones are in a person's words", async () => {
    const task = await admin.newTask(bot, { title: "Slow", timeoutSeconds: 1, start: true });
    await bot.steps(task, [{ title: "Think" }]);
    await until(async () => (await read(task, "status")).status === "TIMEOUT");
    await go(page, `/tasks/${task.id}`);
    assert.doesNotMatch(await panel.getByText(/raise/i).first().innerText(), /timeoutSeconds/);
    await go(page, `/tasks/${task.id}/edit`);
    await page.getByText("More options").click();
    await page.getByLabel("Timeout", { exact: true }).fill("99999999");
    await button("Save").click();
    assert.match(
      await page
        .getByRole("alert")
        .filter({ hasText: /must be/i })
        .innerText(),
      /366 days/,
    );
    await go(page, "/settings/spending");
    await button("Set a cap").click();
    for (const zone of ["Asia/Kolkata", "Europe/Kyiv"]) await page.getByLabel("Time zone").selectOption(zone);
    await button("Cancel").click();
  });

  await t.test("a runner that exits is offline at once", async () => {
    const owner = await admin.newBot("local");
    const runner = await startRunner(owner.token);
    const runners = async () =>
      (await admin.call("query ($id: ID!) { bot(id: $id) { runners { online } } }", { id: owner.id })).runners;
    await until(async () => (await runners())[0]?.online);
    await runner.stop();
    assert.deepEqual(await runners(), []);
    await go(page, `/bots/${owner.id}/runners`);
    await settled(page);
    assert.equal(await page.getByRole("main").getByText("laptop").count(), 0);
  });
});
