import assert from "node:assert/strict";
import { test } from "node:test";
import {
  api,
  dataOf,
  editorsOf,
  expectInFeed,
  expectStored,
  openTab,
  run,
  setHeaders,
  signInLink,
  start,
  stored,
  visit,
} from "./harness.js";

async function createBot(name) {
  const { data } = await api("mutation ($name: String!) { createBot(input: { name: $name }) { bot { id } secret } }", {
    name,
  });
  return { id: data.createBot.bot.id, secret: data.createBot.secret };
}

function createTask(botId, title) {
  return api("mutation ($input: CreateTaskInput!) { createTask(input: $input) { task { id } } }", {
    input: { botId, title },
  });
}

test("a tab's Authorization header wins over the sign-in, and is not saved", async (t) => {
  const [mine, other] = [await createBot("mine"), await createBot("other")];
  const page = await visit(t, await signInLink());

  await setHeaders(page, { authorization: `Bearer ${mine.secret}` });
  assert.equal((await dataOf(page, "WhoAmI")).viewer.actor.id, mine.id);
  await expectStored(page, "PASTE_THE_TOKEN_AGAIN");

  await openTab(page, "Watch");
  await setHeaders(page, { Authorization: `Bearer ${mine.secret}` });
  await start(page);
  await expectInFeed(page, "Listening");
  await createTask(other.id, "Hidden from this bot");
  await createTask(mine.id, "Shown to this bot");
  await expectInFeed(page, "Shown to this bot");
  await expectInFeed(page, "· 1 received");
  assert.ok(!(await stored(page)).includes(mine.secret));

  await setHeaders(page, { Authorization: "Bearer wrong" });
  await page.getByRole("button", { name: /^Stop query/ }).click();
  assert.match((await run(page, "Watch")).errors[0].message, /check the tab's Authorization header/);
});

test("the schema, the dialogs and the examples work without signing in", async (t) => {
  const page = await visit(t, "/playground");
  const tabs = page.getByRole("tab");
  const count = await tabs.count();

  await expectStored(page, "WhoAmI");
  await page.reload();
  await editorsOf(page);
  assert.equal(await tabs.count(), count, "a reload opens no stray tab");

  await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await page.getByRole("link", { name: "Subscription", exact: true }).click();
  await page.getByText("Every event that the caller may see.").waitFor();

  await page.getByRole("button", { name: "Open settings dialog" }).click();
  await page.getByRole("button", { name: "Dark" }).click();
  await page.keyboard.press("Escape");

  await openTab(page, "StartTask");
  await page.getByRole("button", { name: "Close Tab" }).first().click();
  await page.getByRole("button", { name: "Show Examples" }).click();
  await page.getByRole("region", { name: "Examples" }).getByRole("button", { name: "StartTask" }).click();
  assert.match((await run(page, "StartTask")).errors[0].message, /\{\{botId\}\} has no value yet. Run the CreateBot/);
  assert.equal(await tabs.count(), count);
});

test("on a phone, the result is as wide as the editor", async (t) => {
  const page = await visit(t, await signInLink());
  await page.setViewportSize({ width: 390, height: 844 });
  await dataOf(page, "WhoAmI");
  const { width } = await page.locator(".graphiql-response").boundingBox();
  assert.ok(width > 280, `${width} pixels`);
});

test("signing out in the console forgets a bot's token that the playground remembered", async (t) => {
  const page = await visit(t, await signInLink());
  const { secret } = (await dataOf(page, "CreateBot")).createBot;
  await expectStored(page, secret);
  await page.goto("/settings/account");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("button", { name: "Sign in" }).waitFor();
  assert.ok(!(await stored(page)).includes(secret));
});
