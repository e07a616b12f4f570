import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go } from "./page.js";

test("prompts that did not complete", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("worker");
  const page = await visit(t, await admin.signInLink());
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const card = (name) => page.getByRole("article", { name, exact: true });
  const queue = page.getByRole("region", { name: "Queue" });
  const start = (title, more) => admin.newTask(bot, { title, start: true, instructions: "First", ...more });
  const fail = (task, error) => bot.finish(task, { outcome: "FAILED", error: { message: "Not logged in", ...error } });
  const stop = (task) => admin.call("mutation ($id: ID!) { stopTask(id: $id) { __typename } }", task);
  /** Waits for the execution that follows the task's first, and returns its session's queue. */
  const nextQueue = (task) =>
    until(async () => {
      const { currentExecution: run } = await admin.call(
        "query ($id: ID!) { task(id: $id) { currentExecution { id session { pretasks { content status } } } } }",
        task,
      );
      return run.id !== task.executionId && run.session.pretasks.map((each) => `${each.content} ${each.status}`);
    });

  const places = {
    card: (_task, title) => ["/tasks?tab=finished", card(title)],
    panel: (task) => [`/tasks/${task.id}`, page.getByRole("region", { name: "Task", exact: true })],
    queue: (task) => [`/sessions/${task.sessionId}`, queue],
  };
  for (const [name, placeOf] of Object.entries(places)) {
    await t.test(`the ${name} offers Retry and Skip`, async () => {
      for (const [action, end, expected] of [
        ["Retry", fail, ["First RUNNING", "Second PENDING"]],
        ["Skip", stop, ["Second RUNNING"]],
      ]) {
        const title = `${action} in the ${name}`;
        const task = await start(title, { initialPretasks: ["Second"] });
        await end(task);
        const [path, place] = placeOf(task, title);
        await go(page, path);
        await button(action, place).waitFor();
        assert.equal(await button("Run next").count(), 0);
        await button(action, place).click();
        assert.deepEqual(await nextQueue(task), expected);
      }
    });
  }

  await t.test("a card stops offering them once someone else has skipped the prompt", async () => {
    const task = await start("Alone");
    await fail(task);
    await go(page, "/tasks?tab=finished");
    await button("Skip", card("Alone")).waitFor();
    await assertAccessible(page);
    await admin.call("mutation ($sessionId: ID!) { skipPrompt(sessionId: $sessionId) { __typename } }", task);
    await button("Skip", card("Alone")).waitFor({ state: "detached" });
    await button("Restart", card("Alone")).waitFor();
  });

  await t.test("a hold for the repository says what to do, and going on runs the next prompt", async () => {
    const task = await start("Merge", { initialPretasks: ["Second"] });
    const message = "A merge is under way; finish it, or run git merge --abort";
    await fail(task, { code: "REPOSITORY_STATE", message });
    await go(page, `/sessions/${task.sessionId}`);
    await queue.getByText("git is in a state that Errand will not build on").waitFor();
    await queue.getByText(message).waitFor();
    assert.equal(await button("Retry").count(), 0);
    await button("Run next").click();
    assert.deepEqual(await nextQueue(task), ["Second RUNNING"]);
  });

  await t.test("Restart says what became of the old queue and of the schedule", async () => {
    const task = await start("Nightly", { initialPretasks: ["Second"], schedule: { cron: "0 3 1 1 *" } });
    await admin.mutate("addPretask", { sessionId: task.sessionId, content: "Added" });
    await fail(task);
    await admin.call("mutation ($id: ID!) { setScheduleEnabled(taskId: $id, enabled: false) { __typename } }", task);
    await go(page, "/tasks?tab=finished");
    await button("Restart", card("Nightly")).click();
    await page.getByText(/left the old queue.*moved to the end of the new one.*stays off/).waitFor();
    assert.deepEqual(await nextQueue(task), ["Second PENDING", "Added PENDING"]);
  });
});
