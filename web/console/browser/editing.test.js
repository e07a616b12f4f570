// Puts each form that edits a record through the same trials: two tabs, two people and a double click.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook, mutationsDuring, settled } from "./page.js";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const inDialog = (label) => (page) => page.getByRole("dialog").getByLabel(label, { exact: true });
const box = (name) => (page) => page.getByRole("textbox", { name, exact: true });
async function choose(page, menu, item) {
  await page.getByRole("button", { name: menu }).click();
  await page.getByRole("menuitem", { name: item }).click();
}
const words = ["first", "second", "third", "fourth"];

/** Each form has a `field` to fight over, maybe an `other` one with a value, and `saved` to read both from the server. */
async function formsOf(admin) {
  const bot = await admin.newBot("coder");
  const task = await admin.newTask(bot, { title: "Tidy", instructions: "Tidy up" });
  const read = (fields) => admin.call(`query ($id: ID!) { task(id: $id) { ${fields} } }`, { id: task.id });
  const { session } = await admin.mutate("openSession", { botId: bot.id }, "session { id }");
  await admin.call("mutation ($id: ID!) { setAutoExecute(sessionId: $id, enabled: false) { __typename } }", session);
  await admin.mutate("addPretask", { sessionId: session.id, content: "Queued" });
  await admin.mutate("createWebhook", {
    url: "http://127.0.0.1:1/hook",
    format: "SLACK",
    types: ["SessionDeleted"],
    digest: { time: "07:00", timezone: "UTC" },
  });
  await admin.mutate("setTrigger", { taskId: task.id, events: ["push"] });
  await admin.mutate("setDailyCap", { maxCostUsd: 9, timezone: "UTC" });
  const { member } = await admin.mutate(
    "addMember",
    { email: "viewer@example.com", name: "Viewer" },
    "member { user { id } }",
  );

  return {
    task: {
      path: `/tasks/${task.id}/edit`,
      field: box("Title"),
      other: [(page) => page.getByLabel("Project"), "site"],
      saved: async () => Object.values(await read("title project")),
    },
    bot: {
      path: `/bots/${bot.id}`,
      open: (page) => page.getByRole("button", { name: /^Edit (coder|first|second|third|fourth)$/ }).click(),
      field: inDialog("Name"),
      other: [inDialog("Tasks at once"), "7"],
      saved: async () => Object.values((await admin.call("{ bots { name maxConcurrency } }"))[0]),
    },
    webhook: {
      path: "/settings/webhooks",
      open: (page) => choose(page, /^Actions for http/, "Edit"),
      field: inDialog("Time of the report"),
      values: ["08:01", "08:02", "08:03", "08:04"],
      saved: async () => [(await admin.call("{ webhooks { digest { time } } }"))[0].digest.time],
    },
    cap: {
      path: "/settings/spending",
      open: (page) => press(page, "Change"),
      field: inDialog("US dollars a day"),
      values: ["1", "2", "3", "4"],
      other: [inDialog("Tokens a day"), "5000"],
      saved: async () =>
        Object.values(
          (await admin.call("{ viewer { workspace { dailyCap { maxCostUsd maxTokens } } } }")).workspace.dailyCap,
        ),
    },
    trigger: {
      path: `/tasks/${task.id}`,
      open: (page) => press(page, "Change the trigger"),
      field: inDialog("Events"),
      saved: async () => (await read("trigger { events }")).trigger.events,
    },
    "queued prompt": {
      path: `/sessions/${session.id}`,
      open: (page) => choose(page, /^Actions: /, "Edit"),
      field: box("Prompt"),
      saved: async () =>
        (await admin.call("query ($id: ID!) { session(id: $id) { pretasks { content } } }", session)).pretasks.map(
          ({ content }) => content,
        ),
    },
    profile: {
      path: "/settings/members",
      open: (page) => choose(page, /^Actions for (Viewer|first|second|third|fourth)$/, "Change name or email"),
      field: inDialog("Name"),
      other: [inDialog("Email"), "renamed@example.com"],
      saved: async () =>
        Object.values(
          await admin.call("query ($id: ID!) { node(id: $id) { ... on User { name email } } }", member.user),
        ),
    },
    instructions: {
      path: `/bots/${bot.id}/instructions`,
      open: async (page) => (await box("Instructions")(page).isVisible()) || press(page, "Edit instructions"),
      field: box("Instructions"),
      isDocument: true,
      saved: async () => [
        (await admin.call("{ bots { document { currentVersion { content } } } }"))[0].document.currentVersion.content,
      ],
    },
  };
}

test("forms that edit", async (t) => {
  const admin = newWorkspace();
  const forms = await formsOf(admin);
  const { member } = await admin.mutate(
    "addMember",
    { email: "second@example.com", name: "Colleague", role: "ADMIN" },
    "member { user { id } }",
  );
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const colleague = await visit(t, await admin.signInLink(member.user.id), { reducedMotion: "reduce" });
  const tab = await page.context().newPage();

  for (const [name, { path, open, field, values = words, other, saved, isDocument }] of Object.entries(forms)) {
    async function show(on) {
      await on.bringToFront(); // A tab in the background draws once a second.
      await on.goto(path);
      await settled(on);
      await open?.(on);
    }
    async function save(on, expected) {
      await press(on, "Save");
      await until(async () => String((await saved())[0]) === expected);
      await field(on).waitFor({ state: "detached" });
    }

    await t.test(`${name}: each tab keeps its own text through the other's save and a reload`, async () => {
      await show(page);
      const before = await field(page).inputValue();
      await field(page).fill(values[0]);
      await show(tab);
      assert.equal(await field(tab).inputValue(), before);
      await field(tab).fill(values[1]);
      await save(tab, values[1]);
      await show(page);
      assert.equal(await field(page).inputValue(), values[0]);
      if (isDocument) {
        await page.getByRole("region", { name: "Conflict" }).waitFor();
        return press(page, "Discard changes");
      }
      // The draft does not hide the newer edit.
      await page.getByRole("region", { name: "Clashing edits" }).getByText(values[1]).waitFor();
      await press(page, "Take theirs");
      assert.equal(await field(page).inputValue(), values[1]);
    });

    await t.test(`${name}: a colleague's edit is never undone unseen, and a double click saves once`, async () => {
      await Promise.all([show(page), show(colleague)]);
      await field(page).fill(values[2]);
      await field(colleague).fill(values[3]);
      await other?.[0](colleague).fill(other[1]);
      await save(colleague, values[3]);
      await press(page, "Save");
      await page.getByRole("region", { name: isDocument ? "Conflict" : "Clashing edits" }).waitFor();
      await settled(page);
      assert.equal(String((await saved())[0]), values[3]);
      if (name === "bot") await inEachLook(page, "clash", () => assertAccessible(page));
      if (isDocument) {
        await press(page, "Combine both");
        await press(page, "Save");
        await page.getByText("still have both sides of a clash").waitFor();
        await field(page).fill(values[2]);
      } else await press(page, "Keep mine");
      const sent = await mutationsDuring(page, async () => {
        await page.getByRole("button", { name: "Save", exact: true }).dblclick();
        await field(page).waitFor({ state: "detached" });
      });
      assert.equal(sent.length, 1, sent.join());
      assert.deepEqual((await saved()).map(String), other ? [values[2], other[1]] : [values[2]]);
    });
  }

  await t.test("new task: each tab has its own draft, and a closed tab's is found again", async () => {
    const title = box("Title");
    await go(page, "/tasks/new");
    await title(page).fill("Mine");
    await tab.bringToFront();
    await tab.goto("/tasks/new");
    assert.equal(await title(tab).inputValue(), "");
    await title(tab).fill("Other");
    await page.reload();
    assert.equal(await title(page).inputValue(), "Mine");
    const mark = await tab.evaluate(() => `errand tab ${sessionStorage.getItem("errand tab ")}`);
    await tab.goto("about:blank");
    // Other tabs learn a moment later that this one has gone.
    const later = await page.context().newPage();
    await later.goto("/healthz");
    await later.waitForFunction((item) => localStorage.getItem(item) === null, mark);
    await tab.close();
    await later.goto("/tasks/new");
    assert.equal(await title(later).inputValue(), "Other");
  });
});
