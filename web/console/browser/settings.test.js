import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { apiOf } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { go } from "./page.js";
import { origin } from "./server.js";

test("settings and usage", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("researcher");
  const page = await visit(t, await admin.signInLink(), { timezoneId: "Pacific/Kiritimati" });
  // A hidden page does not poll, so only events and its own changes can keep it fresh.
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = (name) => page.getByRole("dialog").getByLabel(name, { exact: true });
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  async function choose(menu, item) {
    await page.getByRole("button", { name: `Actions for ${menu}` }).click();
    await page.getByRole("menuitem", { name: item }).click();
  }
  async function refused(name, reason) {
    const note = page.getByRole("dialog").getByRole("alert").filter({ hasText: reason });
    assert.equal(await note.getAttribute("id"), await field(name).getAttribute("aria-describedby"));
  }
  async function takeSecret(title) {
    const secret = await page
      .getByRole("dialog", { name: title })
      .getByRole("code")
      .filter({ hasText: /errand_|whsec_/ })
      .innerText();
    await button("Done").click();
    await page.getByRole("dialog", { name: title }).waitFor({ state: "detached" });
    assert.ok(!(await page.content()).includes(secret) && !(await stored()).includes(secret));
    return secret;
  }
  let invitation;

  await t.test("a new password is set, and the old one is needed to change it", async () => {
    await go(page, "/settings/account");
    await button("Set password").click();
    await field("New password").fill("first password");
    await field("New password again").fill("first passwrod");
    await button("Save").click();
    await refused("New password again", "do not match");
    await field("New password again").fill("first password");
    await button("Save").click();
    await page.getByText("Your password is set.").waitFor();

    await button("Set password").click();
    await field("New password").fill("second password");
    await field("New password again").fill("second password");
    await button("Save").click();
    await refused("Current password", "not your present password");
    assert.doesNotMatch(await stored(), /password/);
    await button("Cancel").click();
  });

  await t.test("usage follows executions, on the sign-in that the password began", async () => {
    await go(page, "/usage?days=7");
    await page.getByText("Nothing ran in the last 7 days").waitFor();
    const priced = await admin.newTask(bot, { title: "Priced", start: true });
    await bot.spend(priced, { inputTokens: 1000, outputTokens: 200, cacheReadTokens: 50_000, costUsd: 0.25 });
    await bot.finish(priced);
    const unpriced = await admin.newTask(bot, { title: "Unpriced", start: true });
    await bot.steps(unpriced, [{ title: "Think", status: "COMPLETED", tokenUsage: 3000 }]);
    await bot.finish(unpriced);
    const totals = page.getByRole("region", { name: "Totals" });
    await totals.getByText("4.2K", { exact: true }).waitFor();
    await page.getByRole("status", { name: "Connection" }).getByRole("paragraph").waitFor({ state: "detached" });
    await totals.getByText("1 of 2 executions reported no price").waitFor();

    const chart = page.getByRole("listbox", { name: "Tokens by day" });
    assert.equal(await chart.getByRole("option").count(), 7);
    await chart.press("Home");
    await chart.getByRole("option", { name: "no executions", selected: true }).waitFor();
    await chart.getByRole("option", { name: "1,000 input, 200 output" }).waitFor();

    const first = page.getByRole("region", { name: "By task" }).getByRole("link").first();
    assert.equal(await first.getAttribute("href"), `/tasks/${unpriced.id}`);
    await page.getByRole("radio", { name: "Cost" }).click();
    await first.getByText("$0.25").waitFor();
    assert.equal(new URL(page.url()).search, "?days=7&show=cost");
  });

  await t.test("a token works from its creation until it is revoked", async () => {
    await go(page, "/settings/tokens");
    await button("New bot token").click();
    await field("Name").fill("laptop");
    await field("Bot").selectOption("researcher");
    await field("Expires").selectOption("On a date");
    await field("Last day").fill("2020-01-01");
    await button("Create").click();
    await refused("Last day", "in the past");
    await field("Expires").selectOption("In 7 days");
    await button("Create").click();
    const holder = apiOf(origin, await takeSecret("The new token"));
    assert.equal((await holder.call("{ viewer { actor { id } } }")).actor.id, bot.id);
    await button("Revoke laptop of researcher").click();
    await button("Revoke").click();
    await page.getByRole("dialog", { name: "Revoke this token?" }).waitFor({ state: "detached" });
    await assert.rejects(holder.call("{ viewer { role } }"), /UNAUTHENTICATED/);
  });

  await t.test("a webhook keeps its URL through an edit, and shows how a test went", async (t) => {
    const paths = [];
    const receiver = createServer((request, response) => {
      response.writeHead(paths.push(request.url) === 1 ? 410 : 204).end();
    }).listen(0, "127.0.0.1");
    t.after(() => receiver.close());
    await once(receiver, "listening");

    await go(page, "/settings/webhooks");
    await button("New webhook").click();
    await field("URL").fill("nowhere");
    await button("Create").click();
    await refused("URL", "not a web address");
    await field("URL").fill(`http://127.0.0.1:${receiver.address().port}/private-path`);
    assert.doesNotMatch(await stored(), /private-path/);
    await button("Create").click();
    assert.match(await takeSecret("The webhook's secret"), /^whsec_/);
    await button("Send a test").click();
    await page.getByText(/The last delivery failed.*410.*The webhook is disabled/).waitFor();

    await choose("http", "Edit");
    const usual = [
      "Question asked",
      "Task failed",
      "Checks failed",
      "Execution stalled",
      "Queue held",
      "Bot out of quota",
      "Scheduled run skipped",
    ];
    for (const event of usual) await field(event).uncheck();
    await button("Save").click();
    await page.getByText("Choose at least one event.").waitFor();
    await field("Session deleted").check();
    await button("Save").click();
    await button("Send a test").click();
    await page.getByText("Last delivered").waitFor();
    assert.deepEqual(paths, ["/private-path", "/private-path"]);
    assert.deepEqual(await admin.call("{ webhooks { format types } }"), [
      { format: "SLACK", types: ["SessionDeleted"] },
    ]);

    const digestSwitch = page.getByRole("switch", { name: "Post the report each day" });
    const digest = async () => (await admin.call("{ webhooks { digest { time timezone } } }"))[0].digest;
    await choose("http", "Edit");
    await digestSwitch.click();
    await field("Time of the report").fill("07:30");
    await field("Time zone").selectOption("Europe/Paris");
    await button("Save").click();
    await page.getByText("Daily report at 07:30, Europe/Paris").waitFor();
    assert.deepEqual(await digest(), { time: "07:30", timezone: "Europe/Paris" });
    await choose("http", "Edit");
    await digestSwitch.click();
    await button("Save").click();
    await page.getByText("Daily report at").waitFor({ state: "hidden" });
    assert.equal(await digest(), null);

    await choose("http", "Delete");
    await button("Delete").click();
    await page.getByText("No webhooks yet").waitFor();
  });

  await t.test("an invitation keeps what was typed through a refusal", async () => {
    await go(page, "/settings/members");
    await button("Invite").click();
    await field("Name").fill("Reviewer");
    await field("Email").fill("admin@example.com");
    await button("Add and get a link").click();
    await refused("Email", "a member already");
    await field("Email").fill("reviewer@example.com");
    await button("Add and get a link").click();
    invitation = await takeSecret("Sign-in link for Reviewer");
    await choose("Reviewer", "Change role");
    await page.getByRole("radio", { name: /^Viewer/ }).check();
    await button("Save").click();
    await page.getByRole("list", { name: "Members" }).getByText("Viewer", { exact: true }).waitFor();
  });

  await t.test("signing out forgets drafts, and only the right password signs in again", async () => {
    await button("Invite").click();
    await field("Name").fill("Unsent");
    assert.match(await stored(), /Unsent/);
    await go(page, "/settings/account");
    await page.getByRole("radio", { name: "Dark" }).check();
    await button("Sign out").click();
    await button("Sign in").waitFor();
    assert.equal(await stored(), '{"errand theme":"dark"}');
    await page.goto("/settings");
    await page.getByLabel("Email").fill("admin@example.com");
    await page.getByLabel("Password").fill("second password");
    await button("Sign in").click();
    await page
      .getByRole("alert")
      .filter({ hasText: /password/i })
      .waitFor();
    await page.getByLabel("Password").fill("first password");
    await button("Sign in").click();
    await page.getByRole("navigation", { name: "Main" }).waitFor();
  });

  await t.test("the invited viewer sees nothing that is for admins", async () => {
    await page.goto(`/sign-in?next=/settings/webhooks${new URL(invitation).hash}`);
    await button("Use the link").click();
    await page.getByText("reviewer@example.com").waitFor();
    const tabs = page.getByRole("navigation", { name: "Settings" }).getByRole("link");
    assert.deepEqual(await tabs.allInnerTexts(), ["Account", "Members", "Rules", "Spending", "Tokens"]);
    await tabs.nth(1).click();
    await page.getByRole("list", { name: "Members" }).waitFor();
    assert.equal(await page.getByRole("main").getByRole("button").count(), 0);
  });
});
