import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook, settled } from "./page.js";
import { fails, newRunner, passes } from "./runner.js";

const good = { test: passes, lint: passes };
const bad = { test: fails, lint: passes };

/** Runs 60 tasks, of which 19 need a person for 9 kinds of reason, and 43 wait for a review. */
async function runNight(admin) {
  const runner = await newRunner(admin, "builder");
  const start = (title, instructions, more) => runner.start(title, { instructions, ...more });

  const fixed = await start("Discount codes", "Let a cart take a discount code", {
    initialPretasks: ["Show the discount on the receipt"],
  });
  await runner.work(fixed, bad, { summary: "Carts now take a `code`, which is checked against the list of offers." });
  await runner.work(fixed, good, { costUsd: 0.1, added: 7, changedTests: ["test/cart.test.js"] });
  await runner.work(fixed, { ...good, test: { ...passes, isFlaky: true } }, { summary: "The receipt has a new line." });

  const held = [];
  for (const title of ["Move checkout to the new payment provider and its webhooks", "Round prices by currency"]) {
    held.push(await start(title, "Change how totals are worked out", { fixAttempts: 0, initialPretasks: ["Tidy up"] }));
    await runner.work(held.at(-1), bad, { summary: "I changed the totals. One test still fails." });
  }

  const undone = await start("Cache product pages", "Add a cache", { fixAttempts: 0, onCheckFailure: "UNDO" });
  await runner.work(undone, bad);
  await runner.finish(await runner.claim(undone));

  await runner.work(await start("Rename the basket", "Say cart everywhere"), {
    ...good,
    lint: { ...fails, wasFailing: true },
  });
  await runner.work(await start("Write the FAQ", "Answer common questions"), null, { costUsd: null });

  const crashed = await runner.claim(await start("Upgrade the image library", "Use version 9"));
  await runner.finish(crashed, { outcome: "FAILED", error: { message: "The agent exited with status 137." } });
  const silent = await runner.claim(await start("Rebuild the search index", "Index every product"));
  await runner.mutate("reportStall", { executionId: silent.executionId, kind: "SILENCE" });

  for (let index = 1; index <= 10; index++) {
    const run = await runner.claim(await start(`Migrate table ${index}`, "Move it to the new schema"));
    await runner.ask(run, {
      prompt: `May I drop the old table ${index}?`,
      actions: [{ label: "Drop it", value: "drop" }],
    });
  }

  const limited = await admin.newBot("researcher");
  const retryAt = new Date(Date.now() + 3_600_000).toISOString();
  await limited.finish(await admin.newTask(limited, { title: "Compare couriers", start: true }), {
    outcome: "FAILED",
    error: { message: "The quota is spent.", code: "RATE_LIMITED", retryable: true, retryAt },
  });

  const capped = await admin.newBot("translator");
  const costly = await admin.newTask(capped, { title: "Translate the catalogue", start: true });
  await capped.spend(costly, { outputTokens: 5000, costUsd: 6 });
  await capped.finish(costly);
  await admin.mutate("setDailyCap", { botId: capped.id, maxCostUsd: 5 });
  await admin.newTask(capped, { title: "Translate the help pages", start: true });

  for (let index = 1; index <= 39; index++) await runner.work(await start(`Tidy module ${index}`, "Tidy it"), good);
  return { runner, fixed, held };
}

test("the report of a night", async (t) => {
  const admin = newWorkspace();
  const { runner, fixed, held } = await runNight(admin);
  assert.equal((await admin.call("{ tasks { totalCount } }")).totalCount, 60);
  // A touch screen has larger buttons.
  const page = await visit(t, await admin.signInLink(), { hasTouch: true, reducedMotion: "reduce" });
  const needs = page.getByRole("region", { name: "Needs you" });
  const row = (hasText) => needs.getByRole("listitem").filter({ hasText }).last();
  const task = (name) => page.getByRole("article", { name, exact: true });
  const inbox = (count) => page.getByRole("link", { name: `Inbox ${count}`, exact: true });

  async function assertAllOnFirstScreen() {
    const { attention } = await admin.call("{ report { attention { kind } } }");
    const reviews = attention.filter(({ kind }) => kind === "REVIEW").length;
    await needs
      .getByRole("heading", { name: `Needs you ${attention.length - reviews}, and ${reviews} to review` })
      .waitFor();
    const rows = await needs.getByRole("listitem").evaluateAll((all) =>
      all.map((each) => ({
        box: each.getBoundingClientRect().toJSON(),
        screen: each.closest("main").getBoundingClientRect().toJSON(),
        count: each.querySelector("[aria-expanded]") ? Number.parseInt(each.textContent, 10) : 1,
      })),
    );
    assert.equal(
      rows.reduce((sum, { count }) => sum + count, 0),
      attention.length,
    );
    for (const { box, screen } of rows) {
      assert.ok(box.top >= screen.top && box.bottom <= screen.bottom && box.right <= screen.right, JSON.stringify(box));
    }
    return { rows: rows.length, kinds: new Set(attention.map(({ kind }) => kind)).size, items: attention.length };
  }

  await t.test("its first screen holds all that needs a person, on a phone too", async () => {
    await page.getByRole("link", { name: "Report" }).click();
    await task("Discount codes").waitFor();
    await inEachLook(page, "report", async () => {
      assert.deepEqual(await assertAllOnFirstScreen(), { rows: 11, kinds: 10, items: 62 });
    });
    await assertAccessible(page);
  });

  await t.test("each prompt has its true result, and a missing cost is not zero", async () => {
    const totals = await page.getByRole("region", { name: "Totals" }).innerText();
    for (const part of ["1 undone", "1 already failing", "40 passed", "1 fixed", "2 not checked", "reported none"]) {
      assert.ok(totals.includes(part), `${part} is not in ${totals}`);
    }
    assert.match(
      await task("Discount codes").innerText(),
      /Fixed.*\$0\.35.*1 file \+3 −1.*errand\/.*Carts now take.*test\s+failed.*Fix 1.*\+7.*test\/cart\.test\.js.*Passed.*flaky/s,
    );
    assert.equal(await task("Discount codes").getByRole("figure").count(), 0);
    assert.match(await task("Write the FAQ").innerText(), /Completed, not checked.*No cost reported/s);
    assert.match(await task("Rename the basket").innerText(), /Already failing.*lint\s+already failing/s);
    assert.match(await task("Cache product pages").innerText(), /Undone/);
    const output = await task("Round prices by currency").getByRole("figure", { name: "Output of test" }).innerText();
    assert.match(output, /\nnot ok 31 - cart applies the discount\n.*1 failed$/s);
    assert.doesNotMatch(output, /ok 1 -/);
    await inEachLook(page, "report-prompts", () =>
      page.getByRole("region", { name: "Totals" }).evaluate((totals) => totals.scrollIntoView()),
    );
  });

  await t.test("it pages, keeps its period in the URL, and follows new work", async () => {
    assert.equal(await task("Tidy module 39").count(), 0);
    await page.getByRole("button", { name: "Show later prompts" }).click();
    await task("Tidy module 39").waitFor();
    const late = await runner.start("Late task");
    await runner.work(late, bad);
    await task("Late task").getByText("Being fixed").waitFor();
    await runner.work(late, good);
    await task("Late task").getByText("Fixed", { exact: true }).waitFor();

    await page.getByLabel("Period").selectOption("Last 7 days");
    assert.equal(new URL(page.url()).search, "?since=7d");
    await page.reload();
    assert.equal(await page.getByLabel("Period").inputValue(), "7d");
    await go(page, "/report?since=2099-01-01T00:00:00Z");
    await page.getByText("No prompt ran in this period").waitFor();
    await go(page, "/report?since=nonsense");
    await task("Discount codes").waitFor();
  });

  await t.test("the inbox and its badge hold what is not a question too", async () => {
    await inbox(19).click();
    const others = page.getByRole("region", { name: "Also needs you" });
    await until(async () => (await others.getByRole("listitem").count()) === 9);
    await inEachLook(page, "inbox-others", () => others.evaluate((list) => list.scrollIntoView()));
    await others.getByRole("link", { name: /edited or deleted tests/ }).click();
    assert.ok(page.url().endsWith(`/sessions/${fixed.sessionId}?prompt=2`), page.url());
  });

  await t.test("a question is answered, and a held queue retried or skipped, from the report", async () => {
    await page.setViewportSize({ width: 390, height: 844 });
    await go(page, "/report");
    const group = needs.getByRole("button", { name: /^10 questions wait/ });
    await group.click();
    await row("table 3?").getByRole("button", { name: "Answer" }).click();
    await page.getByRole("dialog", { name: "Migrate table 3" }).getByRole("button", { name: "Drop it" }).click();
    await needs.getByRole("button", { name: /^9 questions wait/ }).click();

    const press = (title, name) => row(title).locator("[data-steady=true]").getByRole("button", { name }).click();
    const current = async ({ id }) =>
      (await admin.call("query ($id: ID!) { task(id: $id) { currentExecution { trigger } } }", { id }))
        .currentExecution;
    await needs.getByText("Retry runs the checks again").waitFor();
    await settled(page);
    // The second row takes the place of the first, so a click that comes just then was not meant for it.
    await row("Round prices")
      .getByRole("button", { name: "Skip" })
      .evaluate((skip) => {
        const removal = new MutationObserver(() => {
          removal.disconnect();
          skip.click();
        });
        removal.observe(skip.closest("ul"), { childList: true });
      });
    await press("Move checkout", "Retry");
    await page.getByText("This row had just moved").waitFor();
    assert.deepEqual(await current(held[0]), { trigger: "CHECK" });
    assert.deepEqual(await current(held[1]), { trigger: "MANUAL" });
    await press("Round prices", "Skip");
    await inbox(16).waitFor();
    assert.deepEqual(await current(held[1]), { trigger: "PRETASK" });
  });

  await t.test("the longest list that is not folded fits a phone too", async () => {
    const { nodes } = await admin.call("{ interventions(first: 5) { nodes { id } } }");
    for (const question of nodes) {
      await admin.call(
        'mutation ($id: ID!) { resolveIntervention(id: $id, input: { action: "drop" }) { __typename } }',
        question,
      );
    }
    await page.reload();
    await inEachLook(page, "report-full", async () => {
      assert.deepEqual(await assertAllOnFirstScreen(), { rows: 12, kinds: 9, items: 55 });
    });
  });
});
