import assert from "node:assert/strict";
import { test } from "node:test";
import { apiOf, script } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, settled } from "./page.js";
import { origin, startRunner } from "./server.js";

test("rules and the sandbox", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("worker");
  const start = (title, project) => admin.newTask(bot, { title, project, start: true });
  const inProject = await start("Upgrade", "web");
  const noProject = await start("Research");
  await bot.steps(noProject, [{ title: "Read" }]); // Its first report gives it a prompt in its session.
  const page = await visit(t, await admin.signInLink());
  // A hidden page does not poll, so only events and its own changes can keep it fresh.
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  const { member } = await admin.mutate(
    "addMember",
    { email: "member@example.com", name: "Member", role: "MEMBER" },
    "member { user { id } }",
  );
  const membersPage = await visit(t, await admin.signInLink(member.user.id));

  const button = (name, on = page) => on.getByRole("button", { name, exact: true });
  const dialog = page.getByRole("dialog");
  const panel = page.getByRole("region", { name: "Task", exact: true });
  const rows = (name, on = page) => on.getByRole("list", { name, exact: true }).getByRole("listitem");
  const host = (name, on = page) => rows("Blocked hosts", on).filter({ hasText: new RegExp(`^${name}`) });
  const addRule = (effect, kind, pattern, project) => admin.mutate("addRule", { effect, kind, pattern, project });
  const added = async () =>
    (await admin.call("{ rules { id effect kind pattern project isBuiltIn } }")).filter((rule) => !rule.isBuiltIn);
  /** Returns the rules that have been added, and removes them. */
  async function takeRules() {
    const rules = await added();
    for (const { id } of rules) await admin.call("mutation ($id: ID!) { removeRule(id: $id) { id } }", { id });
    return rules.map(({ effect, kind, pattern, project }) => [effect, kind, pattern, project]);
  }

  await t.test("a bad rule is refused beside its field, and a good one is listed in plain words", async () => {
    const field = (name) => dialog.locator("input:not([type=radio])").and(dialog.getByLabel(name, { exact: true }));
    async function refused(name, reason) {
      await button("Add").click();
      const note = dialog.getByRole("alert").filter({ hasText: reason });
      assert.equal(await note.getAttribute("id"), await field(name).getAttribute("aria-describedby"));
    }
    await go(page, "/settings/rules");
    await page.getByText("No rules have been added.").waitFor();
    await button("New rule").click();
    await dialog.getByRole("radio", { name: "Host" }).check();
    await field("Host").fill("localhost");
    await refused("Host", "needs a port");
    await assertAccessible(page);
    await field("Host").fill(" https://API.example.com/v1 ");
    await dialog.getByText("*.example.com").waitFor();
    await field("Project").fill("wbe");
    await refused("Project", "the projects are: web");
    assert.deepEqual(await added(), []);
    await field("Project").fill("web");
    await button("Add").click();
    await rows("Rules").getByText("Allow connecting to api.example.com").waitFor();

    await button("New rule").click();
    await field("Command").fill("git push");
    await dialog.getByRole("radio", { name: "Deny" }).check();
    await button("Add").click();
    await rows("Rules").nth(1).waitFor();
    const [first, second] = await rows("Rules").allInnerTexts();
    assert.match(first, /^Deny running git push\s+In the whole workspace\s+Added by Admin/);
    assert.match(second, /^Allow connecting to api\.example\.com\s+In the project “web”/);
  });

  await t.test("a member only reads the rules, and an admin removes any but the built-in ones", async () => {
    await go(membersPage, "/settings/rules");
    await rows("Rules", membersPage).getByText("Deny running git push").waitFor();
    await membersPage.getByText("Only an admin can add or remove a rule.").waitFor();
    assert.equal(await membersPage.getByRole("main").getByRole("button").count(), 0);

    const builtIn = rows("Built-in rules").filter({ hasText: "Ask before running git clean -x" });
    await builtIn.getByText("Built in").waitFor();
    assert.equal(await rows("Built-in rules").getByRole("button").count(), 0);
    await button("Remove the rule for git push").click();
    await button("Remove", dialog).click();
    await rows("Rules").filter({ hasText: "git push" }).waitFor({ state: "detached" });
    assert.deepEqual(await takeRules(), [["ALLOW", "HOST", "api.example.com", "web"]]);
  });

  await t.test("each level is named and explained, and an execution without one claims none", async () => {
    for (const [level, label, explanation] of [
      ["FULL", "Full sandbox", /only allowed hosts/],
      ["BASIC", "Basic sandbox", /cannot reach Errand's data/],
      ["OFF", "Unconfined", /does not confine/],
    ]) {
      const task = await start(level);
      await bot.confine(task, level);
      await go(page, `/tasks/${task.id}`);
      await panel.getByText(label).waitFor();
      await panel.getByText(explanation).waitFor();
      assert.equal(await panel.locator("[data-tone=amber]").count(), level === "OFF" ? 1 : 0);
      await panel.getByRole("link", { name: "Executions" }).click();
      await rows("Executions").getByText(label).waitFor();
      await go(page, `/sessions/${task.sessionId}?prompt=1`);
      await page.getByRole("region", { name: "Prompts" }).getByText(label).waitFor();
      await page.getByRole("region", { name: "Prompt 1" }).getByText(explanation).waitFor();
    }
    for (const [path, heading] of [
      [`/tasks/${noProject.id}`, "Research"],
      [`/sessions/${noProject.sessionId}?prompt=1`, "Prompt 1"],
    ]) {
      await go(page, path);
      await page.getByRole("heading", { name: heading, exact: true }).waitFor();
      await settled(page);
      assert.doesNotMatch(await page.getByRole("main").innerText(), /sandbox|unconfined|blocked/i);
    }
  });

  await t.test("a real runner's level shows while its agent still works", async () => {
    const coder = await admin.newBot("coder");
    const task = await admin.newTask(coder, { title: "Wait", instructions: script("Wait.", "sleep 600"), start: true });
    await go(page, `/tasks/${task.id}`);
    await panel.getByText("Waiting for").waitFor();
    await startRunner(coder.token);
    await panel.getByText("Basic sandbox").waitFor();
    await admin.call("mutation ($id: ID!) { stopTask(id: $id) { __typename } }", { id: task.id });
  });

  await t.test("a blocked host shows at once, and one click allows it for the project", async () => {
    await go(page, `/tasks/${inProject.id}`);
    await panel.getByRole("heading", { name: "Upgrade" }).waitFor();
    await settled(page);
    await bot.confine(inProject, "FULL", ["files.example.com:443", "localhost:5432"]);
    await panel.getByText("Allow adds a rule for the project “web”.").waitFor();

    await go(membersPage, `/tasks/${inProject.id}`);
    await host("files.example.com", membersPage).waitFor();
    await membersPage.getByText("Ask an admin").waitFor();
    assert.equal(await rows("Blocked hosts", membersPage).getByRole("button").count(), 0);

    await button("Allow files.example.com").click();
    await host("files.example.com").getByText("Allowed", { exact: true }).waitFor();
    await button("Allow localhost:5432").click();
    await host("localhost:5432").getByText("when the next prompt starts").waitFor();
    assert.deepEqual(await takeRules(), [
      ["ALLOW", "HOST", "files.example.com", "web"],
      ["ALLOW", "HOST", "localhost:5432", "web"],
    ]);
  });

  await t.test("the session shows which rule covers each host, and allows others for the workspace", async () => {
    await addRule("ALLOW", "HOST", "*.example.org");
    await addRule("DENY", "HOST", "ads.example.org");
    await addRule("ALLOW", "HOST", "example.org", "web");
    await addRule("DENY", "HOST", "example.net:443");
    await go(page, `/sessions/${noProject.sessionId}?prompt=1`);
    await page.getByRole("region", { name: "Prompt 1" }).waitFor();
    await settled(page);
    const hosts = ["cdn.example.org:443", "ads.example.org:80", "example.net:443"];
    const uncovered = ["example.org", "badexample.org", "cdn.example.org:8443"];
    await bot.confine(noProject, "FULL", [...hosts, ...uncovered]);
    await page.getByRole("region", { name: "Prompts" }).getByText("6 hosts blocked").waitFor();
    await button("Show all 6 hosts").click();
    await host("cdn.example.orgRule: Allow connecting to \\*.example.org").getByText("Allowed").waitFor();
    await host("ads.example.org").getByText("Denied").waitFor();
    await host("example.net").getByText("Denied").waitFor();
    const offers = rows("Blocked hosts").filter({ has: page.getByRole("button") });
    assert.deepEqual(await offers.getByRole("code").allInnerTexts(), uncovered);

    await takeRules();
    await page.getByText("Allow adds a rule for the whole workspace.").waitFor();
    await button("Allow example.org").click();
    await host("example.org").getByText("Allowed", { exact: true }).waitFor();
    assert.deepEqual(await takeRules(), [["ALLOW", "HOST", "example.org", null]]);
  });

  await t.test("an admin saves an answer as the rules that they were shown, which answer next time", async () => {
    await bot.askToRun(inProject, "npm ci && npm test");
    await go(membersPage, "/inbox");
    await button("Allow", membersPage).waitFor();
    assert.equal(await membersPage.getByRole("button", { name: "save as a rule" }).count(), 0);

    await go(page, `/tasks/${inProject.id}`);
    await button("Allow and save as a rule…").click();
    await rows("Rules to add").first().waitFor();
    assert.deepEqual(await rows("Rules to add").allInnerTexts(), ["Allow running npm ci", "Allow running npm test"]);
    await assertAccessible(page);
    await button("Allow and save").click();
    await panel.getByText("Admin answered Allow").waitFor();

    await bot.askToRun(inProject, "npm test");
    const answered = panel.locator("summary").filter({ hasText: "A rule answered Allow" });
    await answered.getByText("Rule: Allow running npm test in the project “web”.").waitFor();
    assert.deepEqual(await takeRules(), [
      ["ALLOW", "COMMAND", "npm ci", "web"],
      ["ALLOW", "COMMAND", "npm test", "web"],
    ]);
  });

  await t.test("an answer can be saved for the workspace, which is the only choice without a project", async () => {
    await go(page, "/inbox");
    for (const task of [inProject, noProject]) {
      await bot.askToRun(task, "make build");
      await button("Allow and save as a rule…").click();
      if (task === inProject) await dialog.getByRole("radio", { name: "The whole workspace" }).check();
      else await dialog.getByText("This work has no project").waitFor();
      await button("Allow and save").click();
      await page.getByText("Nothing waits for you").waitFor();
      assert.deepEqual(await takeRules(), [["ALLOW", "COMMAND", "make build", null]]);
    }
  });

  await t.test("a question names the rule that denied it or made it ask, even once that is removed", async () => {
    await addRule("DENY", "COMMAND", "git push");
    await addRule("ASK", "COMMAND", "npm publish");
    for (const command of ["git push --force", "npm publish", "git $ACTION"]) await bot.askToRun(noProject, command);
    await takeRules();
    await go(page, `/tasks/${noProject.id}`);
    const denied = panel.locator("summary").filter({ hasText: "git push --force" });
    assert.match(
      await denied.innerText(),
      /A rule answered Deny.*\s+Rule: Deny running git push in the whole workspace/,
    );
    await panel.getByText("Asked because the command may break a rule: Deny running git push").waitFor();
    const cause = "Asked because of a rule: Ask before running npm publish";
    const asked = panel.getByRole("form").filter({ hasText: cause });
    assert.deepEqual(await asked.getByRole("button").allInnerTexts(), ["Allow", "Deny"]);
    await button("Deny", asked).click();
    await panel.locator("summary").filter({ hasText: cause }).getByText("Admin answered Deny").waitFor();
  });

  await t.test("a diff names a file of secrets that it leaves out", async () => {
    await bot.changed(inProject, "", [{ path: ".env", reason: "holds secrets" }]);
    await go(page, `/sessions/${inProject.sessionId}`);
    await page.getByText(".env holds secrets").waitFor();
    await page.getByText("No other files changed").waitFor();
  });

  await t.test("a token says which token it ends with, and revoking that one warns of it", async () => {
    const { secret } = await admin.mutate("createToken", { name: "laptop" }, "secret");
    await apiOf(origin, secret).mutate("createToken", { name: "script" });
    await go(page, "/settings/tokens");
    const made = rows("Your tokens").filter({ has: button("Revoke script") });
    await made.getByText("Ends with “laptop”").waitFor();
    await button("Revoke laptop").click();
    await dialog.getByText("So does every token, link and sign-in that was obtained with it.").waitFor();
    await button("Revoke", dialog).click();
    await made.waitFor({ state: "detached" });
  });
});
