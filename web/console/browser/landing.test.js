import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook } from "./page.js";
import { newRunner, passes } from "./runner.js";
import { openShop } from "./shop.js";

test("landing", async (t) => {
  const admin = newWorkspace();
  const shop = await openShop(admin, "coder");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const landing = page.getByRole("region", { name: "Landing", exact: true });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const field = (name) => page.getByLabel(name, { exact: true });
  const row = (hasText) => page.getByRole("listitem").filter({ hasText }).locator("[data-steady=true]");
  const inspect = (name) => inEachLook(page, name, () => assertAccessible(page));
  const reviewOf = async ({ sessionId }) =>
    (await admin.call("query ($id: ID!) { session(id: $id) { review } }", { id: sessionId })).review;

  await t.test("the form sets how a task lands, and its panel says so", async () => {
    await go(page, "/tasks/new");
    await field("Title").fill("Nightly");
    await field("Land").selectOption("MERGE");
    await page.getByRole("switch", { name: /Squash/ }).click();
    await field("Base").fill("--force");
    await button("Create").click();
    await page.getByRole("alert").filter({ hasText: "not a valid name for a branch" }).waitFor();
    await field("Base").fill("origin/main");
    await inEachLook(page, "landing-form", () => landing.evaluate((part) => part.scrollIntoView({ block: "center" })));
    await button("Create").click();
    await panel.getByText("Merge as one commit, once its queue is done").waitFor();
    await panel.getByText("origin/main").waitFor();
    const id = new URL(page.url()).pathname.split("/").at(-1);
    const saved = () =>
      admin.call("query ($id: ID!) { task(id: $id) { base land squash maxRounds worktree } }", { id });
    assert.deepEqual(await saved(), { base: "origin/main", land: "MERGE", squash: true, maxRounds: 5, worktree: true });

    await go(page, `/tasks/${id}/edit`);
    await field("Land").selectOption("PR");
    await field("Base").fill("");
    await field("Max rounds").fill("2");
    await button("Save").click();
    await panel.getByText("Max rounds").waitFor();
    assert.deepEqual(await saved(), { base: null, land: "PR", squash: false, maxRounds: 2, worktree: true });
  });

  const task = await shop.work("Dearer shipping", { fixAttempts: 1 });

  await t.test("a push without a remote says what to change", async () => {
    await go(page, `/tasks/${task.id}`);
    await panel.getByRole("link", { name: /Landing.*To review/ }).click();
    await button("Push").click();
    await landing
      .getByRole("status")
      .filter({ hasText: /Not landed.*remote/ })
      .waitFor();
  });

  await t.test("a merge that fails its checks shows them with its fix, and leaves the base alone", async () => {
    shop.commit({ "limit.txt": "700\n" });
    const tip = shop.git("rev-parse", "main");
    await landing.getByText("1 behind").waitFor();
    await button("Merge").click();
    await shop.idle(task, 3);
    await landing.getByRole("link", { name: "Landing fix 1" }).waitFor();
    await landing.getByRole("status").getByText("Not landed").waitFor();
    await landing.getByRole("figure", { name: "Output of test" }).getByText("800 is over the limit").waitFor();
    assert.equal(shop.git("rev-parse", "main"), tip);
    await page.getByRole("region", { name: "Prompts" }).getByText("Landing fix 1").waitFor();
    await inspect("not-landed");

    await go(page, `/tasks/${task.id}?tab=finished`);
    await page.getByRole("article", { name: "Dearer shipping" }).getByText("Not landed", { exact: true }).waitFor();
    await panel.getByText("No work is lost").waitFor();
    await inspect("not-landed-task");
    await panel.getByRole("link", { name: /Executions/ }).click();
    await panel.getByText("Landing again").waitFor();
    assert.match(
      await panel.getByRole("list").innerText(),
      /Landing again: Merge.*Landing fix 1.*Landing: Merge.*Landing: Push/s,
    );
    await inspect("landing-executions");
  });

  await t.test("the inbox lands it again, and accepts or discards other work", async () => {
    const quiet = { checks: [] };
    const [kept, dropped] = [await shop.work("Try new prices", quiet), await shop.work("An experiment", quiet)];
    await page.getByRole("link", { name: "Inbox 1", exact: true }).click();
    await page.getByRole("region", { name: "Needs you" }).getByText("Not landed:").waitFor();
    await inspect("landing-inbox");
    for (const [title, choice, each, review] of [
      ["Try new prices", "Accept", kept, "ACCEPTED"],
      ["An experiment", "Discard", dropped, "DISCARDED"],
    ]) {
      await button("More actions", row(title)).click();
      await page.getByRole("menuitem", { name: choice }).click();
      await page.getByRole("link", { name: title }).waitFor({ state: "detached" });
      assert.equal(await reviewOf(each), review);
    }
    shop.commit({ "limit.txt": "1000\n" });
    await button("Try again", row("Dearer shipping")).click();
    await until(async () => (await reviewOf(task)) === "LANDED");
    await page.getByText("Nothing waits for you").waitFor();
    assert.match(shop.git("show", "main:cart.js"), /shipping = 800/);
    await go(page, "/report");
    await page.getByRole("article", { name: "Dearer shipping" }).getByRole("link", { name: "Merged" }).waitFor();
    await page.getByText("Latest landing: Merged into main").waitFor();
    await inspect("landing-report");
  });

  await t.test("the panel follows a pull request", async () => {
    const runner = await newRunner(admin, "builder");
    const proposed = await runner.start("Discount codes");
    await runner.work(proposed, { test: passes, lint: passes });
    const about = { sessionId: proposed.sessionId, runnerId: await runner.announce() };
    const url = "https://git.example.com/acme/shop/pulls/12";
    const report = (more) => runner.mutate("reportPullRequest", { ...about, number: 12, url, state: "OPEN", ...more });
    await go(page, `/sessions/${proposed.sessionId}?show=landing`);
    await button("Open pull request").click();
    await landing.getByText("Wait until the session is idle.").waitFor();
    const run = await runner.claim(proposed);
    const branch = { branch: "errand/discount-codes", base: "origin/main", head: "abc1234", ahead: 1, behind: 2 };
    await runner.mutate("reportBranch", {
      ...about,
      ...branch,
      conflicts: ["src/cart.js"],
      isPushed: true,
      isMerged: false,
    });
    await report();
    await runner.finish(run, { summary: "Opened pull request #12." });
    assert.equal(await landing.getByRole("link", { name: "#12 on git.example.com" }).getAttribute("href"), url);
    await landing.getByRole("list", { name: "Files in conflict" }).getByText("src/cart.js").waitFor();
    await landing.getByText("0 of 5 rounds").waitFor();
    await report({ stopReason: "somebody pushed to its branch" });
    await landing.getByText("no longer followed, because somebody pushed to its branch.").waitFor();
    await button("Update and follow again").waitFor();
    await inspect("pull-request");
    await report({ state: "MERGED" });
    await landing.getByRole("region", { name: "Pull request" }).getByText("Merged").waitFor();
    assert.equal(await button("Merge").count(), 0);
  });
});
