import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook } from "./page.js";
import { fails, newRunner, passes } from "./runner.js";

test("checks and limits", async (t) => {
  const admin = newWorkspace();
  const runner = await newRunner(admin, "builder");
  const page = await visit(t, await admin.signInLink(), { timezoneId: "Asia/Tokyo", reducedMotion: "reduce" });
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = (name) => page.getByLabel(name, { exact: true });
  const task = await runner.start("Discount codes", {
    instructions: "Let a cart take a discount code",
    fixAttempts: 1,
    initialPretasks: ["Show the discount on the receipt"],
  });
  const card = page.getByRole("article", { name: "Discount codes" });

  await t.test("the panel and the card follow a check, its fix and the hold", async () => {
    await go(page, `/tasks/${task.id}`);
    const run = await runner.claim(task);
    await runner.report(run, { test: { status: "PENDING" }, lint: { status: "PENDING", wasFailing: true } });
    await button("test to run").waitFor();
    await runner.report(run, { test: { status: "RUNNING" } });
    await card.getByText("Running the check “test”").waitFor();
    await button("test running").click();
    await runner.report(run, { test: { ...fails, output: `<img src=x onerror=alert(1)>\n${fails.output}` } });
    await panel.getByText(/<img src=x.*ok 1 - .*1 failed/s).waitFor();
    await runner.report(run, { lint: fails });
    await button("lint already failing").waitFor();
    await runner.finish(run);
    await panel.getByText("This is fix 1 for a prompt").waitFor();
    const fix = await runner.claim(task);
    await card.getByText("Fixing failed checks, attempt 1").waitFor();

    await runner.work(
      task,
      { test: fails, lint: fails },
      { claimed: fix, path: "test/cart.js", changedTests: ["test/cart.js"] },
    );
    await panel.getByRole("region", { name: "Held" }).getByText("Retry runs the checks again").waitFor();
    await panel.getByText("This fix edited or deleted tests: test/cart.js").waitFor();
    await go(page, "/tasks?tab=finished");
    await card.getByText("A fix edited tests").waitFor();
    assert.match(await card.innerText(), /Checks failed.*test failed.*lint was already failing/s);
    await inEachLook(page, "cards");
    await go(page, `/tasks/${task.id}?tab=finished`);
    await panel.getByRole("figure", { name: "Output of test" }).waitFor();
    await inEachLook(page, "panel");
    await assertAccessible(page);
  });

  await t.test("the session shows the fix with its own diff, and Retry runs only the checks", async () => {
    await go(page, `/sessions/${task.sessionId}?prompt=1`);
    const queue = page.getByRole("region", { name: "Queue" });
    await queue.getByText("Skip keeps the work as it is").waitFor();
    await inEachLook(page, "session-held");
    await assertAccessible(page);
    await page
      .getByRole("list", { name: "Fixes" })
      .getByRole("link", { name: /1 file/ })
      .click();
    await page
      .getByRole("region", { name: "Prompt 2" })
      .getByRole("button", { name: /cart\.js/ })
      .first()
      .waitFor();
    await queue.getByRole("button", { name: "Retry" }).click();
    const prompts = page.getByRole("region", { name: "Prompts" });
    await prompts.getByText("Being checked").waitFor();
    const recheck = await runner.claim(task);
    await runner.report(recheck, { test: { ...passes, isFlaky: true }, lint: passes });
    await runner.finish(recheck);
    await prompts.getByRole("listitem").first().getByText("Fixed", { exact: true }).waitFor();
    await prompts.getByText("Flaky").waitFor();
  });

  await t.test("a task whose checks were already failing is not shown as passed", async () => {
    await runner.work(task, { test: passes, lint: { ...fails, wasFailing: true } });
    await go(page, "/tasks?tab=finished");
    await card.getByRole("img", { name: "Already failing" }).waitFor();
  });

  await t.test("the form sets checks and limits, and an edit sends only what changed", async () => {
    await go(page, "/tasks/new");
    await field("Title").fill("Nightly");
    await page.getByRole("radio", { name: "Some" }).click();
    await field("test").waitFor();
    await button("Create").click();
    assert.match(await field("test").evaluate((box) => box.validationMessage), /at least one/);
    await field("lint").check();
    await field("Fix attempts").fill("4");
    await field("If a check still fails").selectOption("UNDO");
    await page.getByText("More options").click();
    await field("Wait for an answer").fill("15");
    await field("Cost limit").fill("0");
    await button("Create").click();
    await page.getByRole("alert").filter({ hasText: "more than 0" }).waitFor();
    await field("Cost limit").fill("2.5");
    await inEachLook(page, "form", () =>
      page.getByRole("region", { name: "Checks" }).evaluate((checks) => checks.scrollIntoView()),
    );
    await button("Create").click();
    await panel.waitFor();
    const id = new URL(page.url()).pathname.split("/").at(-1);
    const fields = "checks fixAttempts onCheckFailure maxCostUsd unansweredSeconds";
    const saved = () => admin.call(`query ($id: ID!) { task(id: $id) { ${fields} } }`, { id });
    const wanted = {
      checks: ["lint"],
      fixAttempts: 4,
      onCheckFailure: "UNDO",
      maxCostUsd: 2.5,
      unansweredSeconds: 900,
    };
    assert.deepEqual(await saved(), wanted);

    for (const [choice, cost, input] of [
      ["None", "", { checks: [], maxCostUsd: null }],
      ["All", "", { checks: null }],
    ]) {
      await go(page, `/tasks/${id}/edit`);
      await page.getByRole("radiogroup", { name: "Checks to run" }).getByRole("radio", { name: choice }).click();
      await page.getByText("More options").click();
      await field("Cost limit").fill(cost);
      const sent = page.waitForRequest((request) => request.postData()?.includes("ComposeUpdate"));
      await button("Save").click();
      const { ifRevision, ...changed } = (await sent).postDataJSON().variables.input;
      assert.ok(ifRevision);
      assert.deepEqual(changed, input);
      await panel.waitFor();
      assert.deepEqual(await saved(), Object.assign(wanted, input));
    }
  });

  await t.test("an admin sets daily caps, and a member cannot continue past one", async (t) => {
    await go(page, `/bots/${runner.id}/spending`);
    await button("Set a cap").click();
    assert.equal(await field("Time zone").inputValue(), "Asia/Tokyo");
    await field("US dollars a day").fill("5");
    await button("Save").click();
    await page.getByText("$0.50 of $5.00").waitFor();
    await runner.spend(await runner.claim(await runner.start("Costly")), { outputTokens: 100, costUsd: 5 });
    await page.getByText("The daily cap has been reached").waitFor();
    await inEachLook(page, "cap");

    const input = { name: "Mia", email: "mia@example.com", role: "MEMBER" };
    const { user } = (await admin.mutate("addMember", input, "member { user { id } }")).member;
    const member = await visit(t, await admin.signInLink(user.id));
    await go(member, "/inbox");
    await member.getByText("Only an admin can continue past a daily cap.").waitFor();
    assert.deepEqual(await member.getByRole("form").getByRole("button").allInnerTexts(), ["Stop"]);
    await go(member, "/settings/spending");
    await member.getByText("Only an admin can change this.").waitFor();
    assert.equal(await member.getByRole("button", { name: "Set a cap" }).count(), 0);
    await go(page, "/inbox");
    await button("Allow the same amount again today").click();
    await page.getByRole("form").waitFor({ state: "hidden" });

    const cap = async () =>
      (await admin.call("{ viewer { workspace { dailyCap { maxTokens } } } }")).workspace.dailyCap;
    await go(page, "/settings/spending");
    await button("Set a cap").click();
    await field("Tokens a day").fill("1000000");
    await button("Save").click();
    await page.getByText("20,100 of 1,000,000").waitFor();
    await inEachLook(page, "workspace-cap");
    await button("Change").click();
    await field("Tokens a day").fill("");
    await button("Remove the cap").click();
    await until(async () => (await cap()) === null);
  });

  await t.test("a loop is a question, whose command is not read as Markdown", async () => {
    const { executionId } = await runner.claim(await runner.start("Looping"));
    await runner.mutate("reportStall", { executionId, kind: "LOOP", description: "It ran ls *a* ten times." });
    await go(page, "/inbox");
    await page.getByRole("form", { name: "Loop" }).getByText("It ran ls *a* ten times.").waitFor();
  });
});
