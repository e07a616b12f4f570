import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { test } from "node:test";
import {
  dataOf,
  expectAccount,
  expectInFeed,
  openTab,
  openWindow,
  signInLink,
  start,
  stored,
  visit,
} from "./harness.js";

test("the examples take a task from start to finish with no typing, while a second window watches", async (t) => {
  const page = await visit(t, await signInLink());
  const files = await readdir(new URL("../examples", import.meta.url));
  assert.equal(await page.getByRole("tab").count(), files.length, "every example has a tab");

  assert.equal((await dataOf(page, "WhoAmI")).viewer.role, "ADMIN");
  const { secret } = (await dataOf(page, "CreateBot")).createBot;
  const { task } = (await dataOf(page, "StartTask")).createTask;
  assert.equal((await dataOf(page, "FindTasks")).tasks.nodes[0].id, task.id);

  const watcher = await openWindow(page.context(), "/playground");
  await openTab(watcher, "Watch");
  await start(watcher);
  await expectInFeed(watcher, "TaskCreated");

  assert.match((await dataOf(page, "BotClaims")).claimExecution.execution.prompt, /Sum up what changed/);
  await dataOf(page, "BotAsks");
  await expectInFeed(watcher, "The draft is ready");
  assert.equal((await dataOf(page, "Inbox")).interventions.nodes[0].execution.task.status, "PENDING_ACTION");
  await dataOf(page, "Answer");
  await dataOf(page, "BotFinishes");
  await expectInFeed(watcher, "ExecutionFinished");

  const detail = (await dataOf(page, "TaskDetail")).task;
  assert.equal(detail.status, "COMPLETED");
  assert.equal(detail.currentExecution.interventions.nodes[0].response.action, "publish");

  const logout = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: '{"query": "mutation { logout { id } }"}',
  };
  await page.evaluate((request) => fetch("/graphql", request), logout);
  await expectInFeed(watcher, "Stopped");
  await expectAccount(watcher, "Not signed in");
  assert.ok(!(await stored(watcher)).includes(secret), "signing out forgets the bot's token");
});
