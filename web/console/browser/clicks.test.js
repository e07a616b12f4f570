// Double-clicks the actions that change something. Saving an edit is in editing.test.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { go, mutationsDuring, settled } from "./page.js";
import { newRunner, passes } from "./runner.js";
import { origin } from "./server.js";

test("a double click acts once", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const button = (name, within = page) => within.getByRole("button", { name, exact: typeof name === "string" });
  const item = (name) => page.getByRole("menuitem", { name });
  const dialog = page.getByRole("dialog");
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const status = async ({ id }) => (await admin.call("query ($id: ID!) { task(id: $id) { status } }", { id })).status;
  async function show(path) {
    await go(page, path);
    await settled(page);
  }

  /** Clicks twice on one spot, the second time after the page has redrawn, which is when it would do harm. */
  async function once(target, expected = 1) {
    await target.hover();
    const sent = await mutationsDuring(page, async () => {
      const first = page.waitForResponse((response) => /"query":"mutation/.test(response.request().postData()));
      for (const clickCount of [1, 2]) {
        await page.mouse.down({ clickCount });
        await page.mouse.up({ clickCount });
        await first;
        await settled(page);
      }
    });
    assert.equal(sent.length, expected, `${target}: ${sent}`);
    await page.mouse.move(0, 0);
  }

  await t.test("on a card, where the next one slides under the pointer", async () => {
    const tasks = [];
    for (const title of ["One", "Two", "Three"]) tasks.push(await admin.newTask(bot, { title, start: true }));
    await show("/tasks");
    await once(button("Stop", page.getByRole("article").first()));
    assert.equal((await Promise.all(tasks.map(status))).filter((each) => each === "STOPPED").length, 1);
    await once(button("Stop", page.getByRole("article").first()));
    await show("/tasks?tab=finished");
    await once(button("Restart", page.getByRole("article").first()));
    assert.equal((await Promise.all(tasks.map(status))).filter((each) => each === "STOPPED").length, 1);
  });

  await t.test("in a task's panel, where the button turns into its opposite", async () => {
    const task = await admin.newTask(bot, { title: "Swaps" });
    await show(`/tasks/${task.id}`);
    for (const name of ["Start", "Pause", "Resume", "Stop", "Restart", "Stop"]) await once(button(name, panel).first());
    assert.equal(await status(task), "STOPPED");
    await button("More actions", panel).click();
    await item("Delete").click();
    await once(button("Delete", dialog));
  });

  await t.test("on an answer, a message and a trigger", async () => {
    const task = await admin.newTask(bot, { title: "Asks", start: true });
    await bot.askToRun(task, "ls");
    await show(`/tasks/${task.id}`);
    await page.waitForFunction(() => !document.querySelector("form [aria-disabled=true]"));
    await once(button("Allow", panel));
    await button("Add a trigger").click();
    await once(button("Save", dialog));
    await button("Done").click();
    await button("Change the trigger").click();
    await once(button("Remove the trigger"));
    await show(`/tasks/${task.id}?view=channel`);
    await panel.getByRole("textbox").fill("Hello");
    await once(button("Send", panel));
    await bot.confine(task, "FULL", ["example.org"]);
    await show(`/tasks/${task.id}`);
    await once(button("Allow example.org"));
    await admin.call("mutation ($id: ID!) { pauseTask(id: $id) { __typename } }", { id: task.id });
    await once(button("Resume", page.getByRole("region", { name: "Paused" })));
    await admin.call("mutation ($id: ID!) { stopTask(id: $id) { __typename } }", { id: task.id });
    await show(`/tasks/${task.id}?view=channel`);
    await panel.getByRole("textbox", { name: "Follow-up prompt" }).fill("More");
    await once(button("Send prompt", panel));
  });

  await t.test("in a queue", async () => {
    const task = await admin.newTask(bot, { title: "Queue", start: true, initialPretasks: ["A", "B", "C", "D"] });
    await show(`/tasks/${task.id}/work`);
    for (const name of ["Add to queue", "Send now"]) {
      await page.getByRole("textbox", { name: "New prompt" }).fill(name);
      await once(button(name));
    }
    for (const [prompt, action] of [
      ["C", "Move to the top"],
      ["A", "Mark as done"],
    ]) {
      await button(`Actions: ${prompt}`).click();
      await once(item(action));
    }
    await button("Actions: B").click();
    await item("Delete").click();
    await once(button("Delete", dialog));
    await once(page.getByRole("main").getByRole("switch").first());
  });

  await t.test("on a held prompt and on finished work", async () => {
    const runner = await newRunner(admin, "builder");
    for (const name of ["Retry", "Skip"]) {
      const task = await runner.start(name);
      await runner.finish(await runner.claim(task), { outcome: "FAILED", error: { message: "Broken" } });
      await show(`/tasks/${task.id}/work`);
      await once(button(name).first());
    }
    for (const name of ["Merge", "Push", "Open pull request", "Accept", "Discard"]) {
      const task = await runner.start(name);
      await runner.work(task, { test: passes });
      await show(`/tasks/${task.id}/work?show=landing`);
      await once(button(name));
    }
    for (const [opener, verb] of [
      ["Undo prompt 1", "Undo"],
      ["Release", "Release"],
      ["Delete task", "Delete task"],
    ]) {
      const task = await runner.start(verb);
      await runner.work(task, { test: passes });
      await show(`/tasks/${task.id}/work`);
      await button(opener).click();
      await once(button(verb, dialog));
    }
  });

  await t.test("on a schedule, a delivery, an old version and a waiting queue", async () => {
    const task = await admin.newTask(bot, { title: "Yearly", instructions: "Old", schedule: { cron: "@yearly" } });
    const { secret } = await admin.mutate("setTrigger", { taskId: task.id }, "secret");
    await fetch(`${origin}/triggers/${task.id}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${secret}` },
      body: "{}",
    });
    await show(`/tasks/${task.id}`);
    await button("Payload").click();
    await once(button("Replay"));
    await button("More actions", panel).click();
    await once(item("Turn the schedule off"));

    await admin.call('mutation ($id: ID!) { updateDocument(id: $id, input: { content: "New" }) { __typename } }', {
      id: task.documentId,
    });
    await show(`/documents/${task.documentId}`);
    await page.getByText("Version 1", { exact: true }).first().click();
    await once(button("Restore"));

    const { session } = await admin.mutate("openSession", { botId: bot.id }, "session { id }");
    await admin.call("mutation ($id: ID!) { setAutoExecute(sessionId: $id, enabled: false) { __typename } }", session);
    for (const content of "AB") await admin.mutate("addPretask", { sessionId: session.id, content });
    await show(`/sessions/${session.id}`);
    await once(button("Run next"));
  });

  await t.test("on a bot whose quota is spent", async () => {
    const spent = await newRunner(admin, "spent");
    const { executionId } = await spent.claim(await spent.start("Held"));
    const error = { code: "RATE_LIMITED", message: "Spent", retryable: true, retryAt: new Date(Date.now() + 3600_000) };
    await spent.mutate("finishExecution", { executionId, outcome: "FAILED", error });
    await show(`/bots/${spent.id}`);
    await once(button("Release"));
  });

  await t.test("on each form that creates something, and on what removes it", async () => {
    async function create(path, opener, values, verb, mutations) {
      await show(path);
      await button(opener).first().click();
      for (const [label, value] of Object.entries(values))
        await dialog.getByLabel(label, { exact: true }).last().fill(value);
      await once(button(verb, dialog), mutations);
      if (!["New rule", "Set a cap"].includes(opener)) await button("Done").click();
    }
    async function confirm(opener, action, verb) {
      await button(opener).first().click();
      if (action) await item(action).click();
      await once(button(verb, dialog));
    }
    await show("/tasks/new");
    await page.getByRole("textbox", { name: "Title" }).fill("Once");
    await page.getByLabel("Bot", { exact: true }).selectOption("coder");
    await once(button("Create"));
    await show("/tasks/new");
    await page.getByRole("textbox", { name: "Title" }).fill("Started once");
    await page.getByLabel("Bot", { exact: true }).selectOption("coder");
    await once(button("Create and start"));
    await create("/bots", "New bot", { Name: "extra" }, /^Create/);
    await create("/settings/tokens", "New token", { Name: "script" }, "Create");
    await confirm(/^Revoke script/, null, "Revoke");
    await create("/settings/webhooks", "New webhook", { URL: "http://127.0.0.1:1/hook" }, "Create");
    await once(button("Send a test"));
    await confirm(/^Actions for http/, "Delete", "Delete");
    await create("/settings/rules", "New rule", { Command: "npm test" }, "Add");
    await confirm(/^Remove the rule/, null, "Remove");
    await show(`/bots/${bot.id}/runners`);
    await once(button("Fill in a new token"));
    await show("/bots");
    await confirm("Archive extra", null, "Archive");
    await create("/settings/spending", "Set a cap", { "Tokens a day": "900000" }, "Save");
    await create("/settings/members", "Invite", { Name: "Guest", Email: "guest@example.com" }, "Add and get a link", 2);
    await button("Actions for Guest").click();
    await once(item("Revoke the link"));
    await button("Actions for Guest").click();
    await item("Change role").click();
    await page.getByRole("radio", { name: /^Viewer/ }).check();
    await once(button("Save", dialog));
    await confirm("Actions for Guest", "Remove", "Remove");
    await show("/settings/account");
    await once(button("Get a link"));
    await button("Done").click();
    await button("Set password").click();
    for (const label of ["New password", "New password again"])
      await dialog.getByLabel(label, { exact: true }).fill("a good password");
    await once(button("Save", dialog));
  });

  await t.test("on signing out and in, which load the page anew", async () => {
    const sent = [];
    page.on("request", (request) => sent.push(...(request.postData()?.match(/(?<="query":"mutation )\w+/) ?? [])));
    await button("Sign out").dblclick();
    await page.getByLabel("Email").fill("admin@example.com");
    await page.getByLabel("Password").fill("a good password");
    await button("Sign in").dblclick();
    await page.getByRole("navigation", { name: "Main" }).waitFor();
    assert.deepEqual(sent, ["Logout", "Login"]);
  });
});
