import assert from "node:assert/strict";
import { test } from "node:test";
import { apiOf, until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { go } from "./page.js";
import { origin } from "./server.js";

test("the task list", async (t) => {
  const admin = newWorkspace();
  const page = await visit(t, await admin.signInLink());
  const list = page.getByRole("region", { name: "Task list" });
  const card = (name) => page.getByRole("article", { name, exact: true });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const tab = (name) => page.getByRole("navigation", { name: "Task groups" }).getByRole("link", { name, exact: true });
  const act = (name, { id }) => admin.call(`mutation ($id: ID!) { ${name}(id: $id) { __typename } }`, { id });
  let bot;

  await t.test("an empty workspace gives a command that works, and moves on", async () => {
    await button("Create bot").click();
    const command = await page.getByText(/ERRAND_TOKEN=errand_bot_/).textContent();
    const [, url, token] = command.match(/^ERRAND_URL=(\S+) ERRAND_TOKEN=(\S+) errand runner /);
    assert.equal(url, origin);
    const runner = { key: "0123456789abcdef0123456789abcdef", name: "laptop", agent: "claude", projects: [] };
    await apiOf(url, token).mutate("announceRunner", runner);
    bot = await admin.newBot("researcher");
    await page.getByText("Nothing is in progress").waitFor();
  });

  await t.test("a card follows its run, and stopping can keep the schedule", async () => {
    const schedule = { frequency: "MONTHLY", dayOfMonth: 1, time: "03:00" };
    const task = await admin.newTask(bot, { title: "Report", start: true, schedule });
    await card("Report").getByText("Waiting for the bot").waitFor();
    await bot.steps(task, [{ title: "Count things", status: "IN_PROGRESS", tokenUsage: 1200 }]);
    await card("Report").getByText("Count things").waitFor();
    await card("Report").getByText("1.2K tokens").waitFor();
    await button("Stop", card("Report")).click();
    await page.getByRole("menuitem", { name: "Stop this run" }).click();
    await page.getByText("Nothing is in progress").waitFor();
    await tab("Finished 1").click();
    await card("Report")
      .getByText(/^Next /)
      .waitFor();
  });

  const tasks = [];
  await t.test("tasks leave and enter deep in the list, and nothing in view moves", async () => {
    const create = (_, n) => `t${n}: createTask(input: { botId: $bot, title: "Chore ${n}" }) { __typename }`;
    await admin.call(`mutation ($bot: ID!) { ${Array.from({ length: 120 }, create).join(" ")} }`, { bot: bot.id });
    tasks.push(...(await admin.call("{ tasks(first: 120) { nodes { id } } }")).nodes.reverse());
    await tab("Upcoming 121").click();
    await card("Chore 119").waitFor();
    await until(async () => {
      await list.evaluate((box) => box.scrollTo(0, box.scrollHeight));
      return card("Report").isVisible();
    });
    const top = async () => (await card("Chore 4").boundingBox())?.y;
    const height = () => list.evaluate((box) => box.scrollHeight);
    const [before, whole] = [await top(), await height()];
    await act("deleteTask", tasks[60]);
    await until(async () => (await height()) < whole);
    assert.equal(await top(), before);
    await admin.newTask(bot, { title: "Newest" });
    await until(async () => (await height()) === whole);
    assert.equal(await top(), before);

    await act("startTask", tasks[2]);
    await card("Chore 2").waitFor({ state: "detached" });
    await act("stopTask", tasks[2]);
    const input = { schedule: { frequency: "MONTHLY", dayOfMonth: 1, time: "03:00" } };
    const update =
      "mutation ($id: ID!, $input: UpdateTaskInput!) { updateTask(id: $id, input: $input) { __typename } }";
    await admin.call(update, { id: tasks[2].id, input });
    await card("Chore 2").waitFor();
    const titles = await list.getByRole("link", { name: /^Chore [0-4]$/ }).allTextContents();
    assert.deepEqual(titles, ["Chore 4", "Chore 3", "Chore 2", "Chore 1", "Chore 0"]);
  });

  await t.test("the keyboard searches, moves, opens and closes, and cannot reach what the panel covers", async () => {
    await page.keyboard.press("/");
    await page.keyboard.type("chore 11\n");
    await tab("Upcoming 11").waitFor();
    await card("Chore 11").waitFor();
    for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
    await page.waitForURL(`/tasks/${tasks[118].id}?tab=upcoming&search=chore+11`);
    await page.keyboard.press("k");
    await page.waitForURL(`/tasks/${tasks[119].id}?*`);
    await page.setViewportSize({ width: 390, height: 844 });
    await page.getByRole("searchbox", { name: "Search tasks" }).waitFor({ state: "hidden" });
    await page.keyboard.press("Escape");
    await card("Chore 119").locator(":focus").waitFor();
  });

  await t.test("finished tasks go by their latest change, and one that changes moves to the top", async () => {
    const all = (name) => tasks.slice(10, 50).map(({ id }, n) => `t${n}: ${name}(id: "${id}") { __typename }`);
    for (const name of ["startTask", "stopTask"]) await admin.call(`mutation { ${all(name).join(" ")} }`);
    await page.setViewportSize({ width: 1440, height: 3200 });
    await go(page, "/tasks?tab=finished");
    async function onTop(title) {
      await list.getByRole("article").first().and(card(title)).waitFor();
      const { nodes } = await admin.call("{ tasks(filter: { group: FINISHED }, order: UPDATED) { nodes { title } } }");
      const shown = await list.locator("[data-task]").allTextContents();
      assert.deepEqual(
        shown,
        nodes.map((task) => task.title),
      );
    }
    await onTop("Chore 49");
    await admin.call(`mutation { updateTask(id: "${tasks[12].id}", input: { title: "Renamed" }) { __typename } }`);
    await onTop("Renamed");
    const { id } = tasks[2];
    await admin.call(`mutation { restartTask(id: "${id}") { __typename } stopTask(id: "${id}") { __typename } }`);
    await onTop("Chore 2");
    await page.setViewportSize({ width: 1440, height: 900 });
  });

  await t.test("a retry says why, and links to the attempt before", async () => {
    const task = await admin.newTask(bot, { title: "Flaky", start: true, maxAttempts: 3 });
    const retryAt = new Date(Date.now() + 3_600_000).toISOString();
    await bot.finish(task, { outcome: "FAILED", error: { message: "The disk is full", retryable: true, retryAt } });
    await go(page, `/tasks/${task.id}?tab=in-progress`);
    await card("Flaky").getByText("Attempt 2, after: The disk is full").waitFor();
    const previous = page.getByRole("region", { name: "Previous attempt" });
    await previous.getByText("The disk is full").waitFor();
    await button("Stop", page.getByRole("region", { name: "Task", exact: true })).click();
    await page.locator(":focus").getByRole("button", { name: "Restart" }).waitFor();
    await tab("Finished 43").click();
    await card("Flaky")
      .getByText(/^Ended /)
      .waitFor();
    await previous.getByRole("link").click();
    await page.getByRole("region", { name: "Error" }).getByText("The disk is full").waitFor();

    await button("More actions", page.getByRole("region", { name: "Task", exact: true })).click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
    await button("Delete").click();
    await card("Flaky").waitFor({ state: "detached" });
    await page.waitForURL("/tasks?tab=finished");
    await page.locator("main :focus").waitFor();
    await page.goBack();
    assert.ok(!page.url().includes(task.id));
  });

  await t.test("a task whose project nobody offers says what is offered", async () => {
    const runner = { key: "fedcba9876543210fedcba9876543210", name: "desk", agent: "claude", projects: ["site"] };
    await bot.mutate("announceRunner", runner);
    await admin.newTask(bot, { title: "Lost", project: "nope", start: true });
    await go(page, "/tasks?tab=in-progress");
    await card("Lost").getByText("No runner offers the project “nope”: desk offers site").waitFor();
  });

  await t.test("a bot's form shows a refusal by its field, and the token once", async () => {
    await go(page, "/bots");
    await button("New bot").click();
    await page.getByRole("textbox", { name: "Name" }).fill("researcher");
    await button("Create bot").click();
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await page.getByRole("textbox", { name: "Name" }).fill("writer");
    await button("Create bot").click();
    await page.getByText(/^errand_bot_/).waitFor();
    await button("Done").click();
    await button("Archive writer").click();
    await button("Archive").click();
    await page.getByRole("list", { name: "Archived bots" }).getByText("writer").waitFor();
  });
});
