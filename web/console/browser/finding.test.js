import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook, mutationsDuring } from "./page.js";

test("finding tasks, and acting on several", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const titles = async () =>
    (await page.getByRole("article").evaluateAll((all) => all.map((card) => card.ariaLabel))).sort().join();
  const lists = (expected) => until(async () => (await titles()) === expected);
  for (const [title, result] of Object.entries({
    Backup: { outcome: "FAILED", error: { message: "The disk is full" } },
    Deploy: { outcome: "FAILED", error: { message: "The registry refused the image" } },
    Notes: { summary: "Wrote about aardvarks" },
  })) {
    await bot.finish(await admin.newTask(bot, { title, instructions: `${title} the zeppelin`, start: true }), result);
  }

  await t.test("filters are in the URL, and a card says why it failed", async () => {
    await button("Filter").click();
    await page.getByLabel("Status").selectOption("failed");
    await lists("Backup,Deploy");
    await page.getByLabel("Created by").selectOption("Admin");
    await page.reload();
    await lists("Backup,Deploy");
    await page.getByRole("article", { name: "Backup" }).getByText("The disk is full").waitFor();
    await inEachLook(page, "filters", () => assertAccessible(page));
    await page.getByLabel("Changed until").fill("2020-01-01");
    await lists("");
    await go(page, "/tasks?tab=finished");
    await lists("Backup,Deploy,Notes");
    await go(page, "/tasks?tab=finished&project=other");
    await lists("");
  });

  await t.test("a search reads errors, instructions and replies", async () => {
    for (const [word, found] of [
      ["registry", "Deploy"],
      ["zeppelin", "Backup,Deploy,Notes"],
      ["aardvarks", "Notes"],
    ]) {
      await go(page, `/tasks?search=${word}`);
      await lists(found);
    }
  });

  await t.test("selected tasks are restarted, stopped and deleted, once for a double click", async () => {
    await go(page, "/tasks?status=failed");
    await lists("Backup,Deploy");
    await button("Select tasks").click();
    for (const [verb, done, next] of [
      ["Restart", "Restarted", "/tasks?tab=in-progress"],
      ["Stop", "Stopped", "/tasks?status=stopped"],
    ]) {
      await page.getByLabel("Select all that are listed").check();
      if (verb === "Restart") await inEachLook(page, "selection", () => assertAccessible(page));
      const sent = await mutationsDuring(page, async () => {
        await button(`${verb} 2`).dblclick();
        await page.getByText(`${done} 2 tasks.`).waitFor();
      });
      assert.equal(sent.length, 2);
      await lists("");
      await go(page, next);
      await lists("Backup,Deploy");
    }
    await page.getByLabel("Select Backup").check();
    await button("Delete 1").click();
    await button("Delete").click();
    await lists("Deploy");
    assert.equal((await admin.call("{ tasks { totalCount } }")).totalCount, 2);
  });

  await t.test("the palette reaches pages, tasks, forms and the page's own actions", async () => {
    async function run(typed, name) {
      await page.keyboard.press("Control+k");
      await page.getByRole("combobox", { name: "Command" }).fill(typed);
      await page.getByRole("option", { name, selected: true }).waitFor();
      if (typed === "new b") await inEachLook(page, "palette", () => assertAccessible(page));
      await page.keyboard.press("Enter");
    }
    await run("audit", /^Audit log/);
    await page.waitForURL("/settings/audit");
    for (const [typed, title] of [
      ["invite", "Invite a member"],
      ["new b", "New bot"],
      ["new rule", "New rule"],
      ["new web", "New webhook"],
      ["new token", "New token"],
      ["change your name", "Your profile"],
      ["set your password", /password/i],
    ]) {
      await run(typed, new RegExp(`^${typed}`, "i"));
      await page.getByRole("dialog", { name: title }).waitFor();
      await button("Cancel").click();
    }
    await go(page, "/tasks?tab=finished");
    await lists("Deploy,Notes");
    await run("deploy", "Deploy Task");
    await page.getByRole("heading", { name: "Deploy", level: 2 }).waitFor();
    await run("aardvarks", /^Notes/);
    await page.getByRole("heading", { name: "Notes", level: 2 }).waitFor();
    await run("restart task", /^Restart/);
    await until(
      async () => (await admin.call("{ tasks(filter: { status: [IN_PROGRESS] }) { totalCount } }")).totalCount === 1,
    );
  });
});
