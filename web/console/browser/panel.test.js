import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { go } from "./page.js";

const actions = [
  { label: "Allow", value: "allow" },
  { label: "Deny", value: "deny" },
];

test("the task's panel and the inbox", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("worker");
  const task = await admin.newTask(bot, { title: "Tidy up", start: true });
  const page = await visit(t, await admin.signInLink(), { viewport: { width: 390, height: 844 } });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const channel = panel.getByRole("log", { name: "Channel" });
  const permit = (command) =>
    bot.ask(task, { kind: "PERMISSION", prompt: "Run it?", actions, details: { tool: "Bash", input: { command } } });
  const logs = (from, length) =>
    bot.say(
      task,
      Array.from({ length }, (_, index) => ({ kind: "LOG", body: `line ${from + index}` })),
    );
  const line = (number) => channel.getByText(`line ${number}`, { exact: true });

  await t.test("a question below many steps is in view, and hides no character", async () => {
    const done = Array.from({ length: 30 }, (_, index) => ({ title: `Part ${index}`, status: "COMPLETED" }));
    await bot.steps(task, [...done, { title: "Remove", status: "IN_PROGRESS" }]);
    await permit("rm \u202etxt.a\u200b");
    await go(page, `/tasks/${task.id}`);
    const question = panel.getByRole("listitem").filter({ hasText: "Remove" }).getByRole("form");
    await question.getByText("rm U+202Etxt.aU+200B").waitFor();
    const { y, height } = await question.boundingBox();
    assert.ok(y > 0 && y + height < 844, `it is at ${y}`);
  });

  await t.test("a click on a question that has just moved sends nothing", async () => {
    await permit("second");
    await go(page, "/inbox");
    const [first, second] = ["txt.a", "second"].map((hasText) => page.getByRole("form").filter({ hasText }));
    await first.getByRole("textbox", { name: "Note" }).fill("Only this once");
    await second.getByRole("button", { name: "Allow" }).evaluate((button) => {
      const list = button.closest("ol");
      new MutationObserver(() => button.click()).observe(list, { childList: true });
    });
    await first.getByRole("button", { name: "Allow" }).click();
    await second.getByRole("alert").waitFor();
    await page.locator("li:focus").filter({ has: second }).waitFor();
    await second.getByRole("button", { name: "Deny" }).click();
    await page.getByText("Nothing waits for you").waitFor();
    await go(page, `/tasks/${task.id}`);
    await panel.getByText(/Admin answered Allow.*Only this once/).waitFor();
    await panel.getByText("Admin answered Deny").waitFor();
  });

  await t.test("a half-typed answer outlasts its question, and the panel closes back to the inbox", async () => {
    const { id } = (await bot.ask(task, { kind: "QUESTION", prompt: "Which room?" })).intervention;
    await go(page, "/inbox");
    await page.getByRole("textbox", { name: "Your answer" }).fill("The kitch");
    await admin.call(`mutation { resolveIntervention(id: "${id}", input: { message: "Hall" }) { __typename } }`);
    assert.equal(await page.getByRole("textbox", { name: "Unsent text" }).inputValue(), "The kitch");
    await page.getByRole("link", { name: "Tidy up" }).click();
    await panel.getByRole("button", { name: "Discard" }).click();
    await panel.getByRole("link", { name: "Executions" }).click();
    await panel.getByRole("button", { name: "Close" }).click();
    await page.waitForURL("/inbox");
    await go(page, `/tasks/${task.id}`);
  });

  await t.test("the channel pages back, and follows its end only for a reader who is there", async () => {
    await logs(0, 250);
    await panel.getByRole("link", { name: "Channel" }).click();
    await line(249).waitFor();
    await logs(250, 210);
    await line(459).waitFor();
    await until(async () => {
      await channel.evaluate((box) => box.scrollTo(0, 0));
      return line(0).isVisible();
    });
    const height = await channel.evaluate((box) => box.scrollHeight);
    await logs(460, 50);
    await until(() => channel.evaluate((box, before) => box.scrollHeight > before + 500, height));
    assert.ok(await line(0).isVisible());
    await panel.getByRole("button", { name: "Newest" }).click();
    await line(509).waitFor();
  });

  await t.test("a message with a file is marked until it is read, and its link is renewed", async () => {
    await panel.locator("input[type=file]").setInputFiles({
      name: "page.html",
      mimeType: "text/html",
      buffer: Buffer.from("<b>bold</b>"),
    });
    await panel.getByRole("button", { name: "Send" }).click();
    await channel.getByText("Not read yet").waitFor();
    const query = "query ($id: ID!) { execution(id: $id) { messages(undelivered: true) { nodes { id } } } }";
    const [{ id }] = (await admin.call(query, { id: task.executionId })).messages.nodes;
    await bot.call("mutation ($id: ID!) { acknowledgeMessage(id: $id) { __typename } }", { id });
    await channel.getByText("Not read yet").waitFor({ state: "detached" });

    await channel.getByRole("button", { name: "Preview page.html" }).click();
    await page.getByRole("dialog").getByText("<b>bold</b>").waitFor();
    await page.keyboard.press("Escape");
    const renewal = page.waitForRequest((request) => request.postData()?.includes("PanelAttachments"));
    await page.evaluate(() => {
      const { now } = Date;
      Date.now = () => now() + 3_600_000;
    });
    await renewal;
  });

  await t.test("a message with a file whose reply was lost is not doubled after a reload", async () => {
    const box = panel.getByRole("textbox", { name: "Message" });
    const file = { name: "note.txt", mimeType: "text/plain", buffer: Buffer.from("note") };
    const attach = () => panel.locator("input[type=file]").setInputFiles(file);
    const send = () => panel.getByRole("button", { name: "Send" }).click();
    const query = "query ($id: ID!) { execution(id: $id) { messages(undelivered: true) { nodes { id } } } }";
    for (const attachesAgain of [false, true]) {
      await page.evaluate(() => {
        const { fetch } = window;
        window.fetch = async (url, options) => {
          const response = await fetch(url, options);
          if (options?.body instanceof FormData) throw new TypeError("The reply was lost");
          return response;
        };
      });
      await box.fill("Only once");
      await attach();
      await send();
      await panel.getByText("Errand cannot be reached").waitFor();
      await page.reload();
      if (attachesAgain) await attach();
      await send();
      await until(async () => (await box.inputValue()) === "");
      const { nodes } = (await admin.call(query, { id: task.executionId })).messages;
      assert.equal(nodes.length, 1);
      await bot.call("mutation ($id: ID!) { acknowledgeMessage(id: $id) { __typename } }", nodes[0]);
    }
  });

  await t.test("after the end the box starts another execution, and the first stays within reach", async () => {
    await bot.finish(task, { summary: "All tidy" });
    await panel.getByRole("textbox", { name: "Follow-up prompt" }).fill("Now the attic");
    await panel.getByRole("button", { name: "Send prompt" }).click();
    await channel.getByText("Now the attic").waitFor();
    await panel.getByRole("link", { name: "Executions 2" }).click();
    await panel.getByRole("link", { name: "#1" }).click();
    await panel.getByText("All tidy").waitFor();
    assert.equal(new URL(page.url()).searchParams.get("execution"), task.executionId);
  });

  await t.test("a task that is deleted says so", async () => {
    await admin.call("mutation ($id: ID!) { stopTask(id: $id) { __typename } }", { id: task.id });
    await admin.call("mutation ($id: ID!) { deleteTask(id: $id) { id } }", { id: task.id });
    await panel.getByText("There is no such task").waitFor();
  });
});
