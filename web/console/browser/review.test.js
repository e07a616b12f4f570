import assert from "node:assert/strict";
import { test } from "node:test";
import { script } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook, screens, settled } from "./page.js";
import { openShop, setting } from "./shop.js";

const devices = {
  desktop: { viewport: screens.desktop },
  phone: { viewport: screens.phone, hasTouch: true, isMobile: true },
};

function partsOf(page) {
  const changes = page.getByRole("region", { name: "Changes" });
  return {
    changes,
    button: (name, within = page) => within.getByRole("button", { name, exact: true }),
    line: (name) => changes.getByRole("button", { name: `Comment on ${name}`, exact: true }),
    box: (name) => page.getByRole("textbox", { name: `Your comment on ${name}`, exact: true }),
    bar: page.getByRole("region", { name: "Review" }),
  };
}

const commentsOf = async (admin, { sessionId }) =>
  (await admin.call("query ($id: ID!) { session(id: $id) { comments { side line body } } }", { id: sessionId }))
    .comments;

for (const [screen, options] of Object.entries(devices)) {
  test(`on a ${screen}, comments on two lines become a fix, whose diff is read and landed`, async (t) => {
    const admin = newWorkspace();
    const shop = await openShop(admin, "coder");
    const task = await shop.work("New prices");
    const page = await visit(t, await admin.signInLink(), { ...options, reducedMotion: "reduce" });
    const { changes, button, line, box, bar } = partsOf(page);
    const press = (control) => (options.hasTouch ? control.tap() : control.click());
    async function inspect(name) {
      await inEachLook(page, `${screen}-${name}`, () => assertAccessible(page), [options.viewport]);
    }

    await press(page.getByRole("link", { name: "Inbox 1 to review" }));
    const waiting = page.getByRole("region", { name: "Ready for review" });
    await press(waiting.getByRole("link", { name: /New prices.*can be landed on main/ }));

    await press(line("line 5"));
    await box("line 5")
      .and(page.locator(":focus"))
      .fill(setting("The rate is 20 percent.", "rate", 0.2));
    await press(button("Add comment"));
    await changes.getByRole("article", { name: "Comment on line 5 of cart.js" }).getByText("Admin").waitFor();
    await press(line("old line 60"));
    await box("old line 60").fill(setting("Stay nearer to this.", "shipping", 600));
    await inspect("commenting");
    await button("Add comment").dblclick();
    await button("2 comments", bar).waitFor();
    assert.deepEqual(
      (await commentsOf(admin, task)).map(({ side, line }) => `${side} ${line}`),
      ["NEW 5", "OLD 60"],
    );

    await button("Send to the agent").dblclick();
    await bar.getByText("went to the agent as one prompt").waitFor();
    await shop.idle(task, 3);
    await go(page, `/sessions/${task.sessionId}`);
    await press(page.getByRole("link", { name: /Prompt 3 Address the review of your changes \(2 comments\)/ }));
    await page.getByRole("region", { name: "Prompt 3" }).getByText("shipping = 600").last().waitFor();
    assert.deepEqual(await changes.getByRole("insertion").allTextContents(), [
      "export const rate = 0.2;",
      "export const shipping = 600;",
    ]);
    await inspect("fix");

    await press(bar.getByRole("link", { name: "Land…" }));
    const landing = page.getByRole("region", { name: "Landing", exact: true });
    await landing.getByText("3 commits ahead").waitFor();
    await press(landing.getByRole("switch", { name: /Squash/ }));
    await inspect("ready");
    await button("Merge").dblclick();
    await landing.getByText(/Merged into main as/).waitFor();
    await landing.getByText("In its base").waitFor();
    await inspect("landed");
    assert.match(shop.git("show", "main:cart.js"), /rate = 0\.2;.*shipping = 600;/s);
    assert.equal(shop.git("rev-list", "--count", "main"), "2");
    const { executions } = await admin.call("query ($id: ID!) { task(id: $id) { executions { totalCount } } }", {
      id: task.id,
    });
    assert.equal(executions.totalCount, 4);
    await page.getByRole("link", { name: "Inbox", exact: true }).waitFor();
  });
}

test("reviewing a diff", async (t) => {
  const admin = newWorkspace();
  const shop = await openShop(admin, "coder");
  const task = await shop.work("New prices");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const { changes, button, line, box, bar } = partsOf(page);
  const full = `/sessions/${task.sessionId}?show=diff`;
  const focused = page.locator(":focus");
  let prompts = 2;
  async function prompt(content) {
    const send =
      "mutation ($id: ID!, $content: String!) { sendPrompt(sessionId: $id, content: $content) { __typename } }";
    await admin.call(send, { id: task.sessionId, content });
    await shop.idle(task, ++prompts);
  }

  await t.test("each changed line of the full diff leads to its prompt", async () => {
    await go(page, full);
    await changes.getByRole("link", { name: "Deleted by prompt 1: Raise the tax rate" }).waitFor();
    assert.equal(await changes.getByRole("link").count(), 4);
    await changes.getByRole("link", { name: "Written by prompt 2: Charge more for shipping" }).click();
    await page.getByRole("region", { name: "Prompt 2" }).getByRole("insertion").getByText("800").waitFor();
    assert.equal(await changes.getByRole("link").count(), 0);
  });

  await t.test("context expands from either end, and takes comments too", async () => {
    await go(page, full);
    const text = (name) => line(name).locator("..").textContent();
    await button("Show 1 line").click();
    assert.equal(await text("line 1"), "export const price1 = 100;");
    await button("Show the rest").click();
    assert.equal(await text("line 70"), "export const price70 = 7000;");
    await button("Show the previous 20 lines").click();
    assert.equal(await text("line 37"), "export const price37 = 3700;");
    await button("Show the next 20 lines").click();
    await line("line 20").click();
    await box("line 20").fill("Is this price still right?");
    await page.keyboard.press("Control+Enter");
    await changes.getByRole("article").waitFor();
    await inEachLook(page, "context", () => assertAccessible(page));
    await button("Show 8 lines").click();
    assert.equal(await text("line 36"), "export const price36 = 3600;");
    assert.equal(await changes.getByRole("button", { name: /^Show/ }).count(), 0);
    await button("Delete the comment").dblclick();
    await bar.getByText("Press a line's number").waitFor();
  });

  await t.test("the keys reach a line, also of a step's diff side by side", async () => {
    await go(page, `/sessions/${task.sessionId}?prompt=1&step=1`);
    await page.getByRole("region", { name: "Step diff" }).getByRole("radio", { name: "Split" }).click();
    await line("line 5").waitFor();
    await changes.press("Enter");
    for (const key of ["ArrowDown", "ArrowDown", "j", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await box("line 5").and(focused).waitFor();
    await page.keyboard.type("Check <b>this</b> with accounting.");
    await page.keyboard.press("Control+Enter");
    await changes.getByRole("article").getByText("Check <b>this</b> with accounting.").waitFor();
    await line("line 5").and(focused).waitFor();
    await inEachLook(page, "split", () => assertAccessible(page));
    await page.getByRole("radio", { name: "Unified" }).click();
  });

  await t.test("typed text outlasts a lost reply and a reload, and is added once", async () => {
    await go(page, full);
    await line("line 60").click();
    await box("line 60").fill("Too much.");
    await page.route("**/graphql", async (route) => {
      if (route.request().postDataJSON().operationName !== "ReviewAdd") return route.continue();
      await route.fetch();
      await route.abort();
    });
    await button("Add comment").click();
    await changes.getByRole("alert").getByText("cannot be reached").waitFor();
    await page.unrouteAll();
    await page.reload();
    assert.equal(await box("line 60").inputValue(), "Too much.");
    await button("Add comment").click();
    await box("line 60").waitFor({ state: "detached" });
    assert.equal((await commentsOf(admin, task)).length, 2);
  });

  await t.test("typed text follows its line through a new diff, and outlasts the line", async () => {
    await line("line 5").click();
    await box("line 5").and(focused).waitFor();
    await page.keyboard.type("Half ");
    await prompt(script("Add a heading", "sed -i '1i // Prices' cart.js"));
    await box("line 6").and(focused).waitFor();
    await page.keyboard.type("a ");
    await prompt(setting("Lower the rate", "rate", 0.15));
    await changes.getByText("The diff no longer shows this line").waitFor();
    await page.keyboard.type("thought");
    await bar.getByText("2 on another diff, 1 unfinished").waitFor();
    await inEachLook(page, "replaced", () => assertAccessible(page));
    await line("line 6").click();
    await button("Add comment").click();
    await button("3 comments", bar).click();
    assert.deepEqual((await commentsOf(admin, task)).at(-1), { side: "NEW", line: 6, body: "Half a thought" });
    const others = page.getByRole("dialog").getByRole("region", { name: "On other diffs" });
    assert.match(await others.innerText(), /line 5.*rate = 0\.25.*accounting.*line 60.*shipping = 800.*Too much/s);
    await inEachLook(page, "comments", () => assertAccessible(page));
    await page.keyboard.press("Escape");
  });

  await t.test("a member sends only their own comments, and a viewer only reads", async (t) => {
    async function join(name, role) {
      const input = { name, email: `${name}@example.com`, role };
      const { user } = (await admin.mutate("addMember", input, "member { user { id } }")).member;
      const theirs = await visit(t, await admin.signInLink(user.id));
      await go(theirs, full);
      await theirs.getByRole("article").getByText("Half a thought").waitFor();
      await settled(theirs);
      return theirs;
    }
    const viewer = await join("Vic", "VIEWER");
    assert.equal(await viewer.getByRole("button", { name: /^(Comment on|Delete|Send)/ }).count(), 0);
    await go(viewer, `/sessions/${task.sessionId}?show=landing`);
    await viewer.getByText("commits ahead").waitFor();
    assert.equal(await viewer.getByRole("region", { name: "Landing", exact: true }).getByRole("button").count(), 0);

    const member = partsOf(await join("Mia", "MEMBER"));
    assert.equal(await member.button("Delete the comment").count(), 0);
    await member.line("line 1").click();
    await member.box("line 1").fill("A good heading.");
    await member.button("Add comment").click();
    await changes.getByRole("article").getByText("Mia").waitFor();
    await member.button("Send your 1").click();
    await shop.idle(task, ++prompts);
    await button("3 comments", bar).waitFor();
  });

  await t.test("without its runner, a diff says why it has no more context", async () => {
    await shop.stop();
    await page.reload();
    await button("Show the rest").click();
    await changes.getByRole("alert").getByText("it is not online").waitFor();
    await inEachLook(page, "offline", () => changes.getByRole("alert").scrollIntoViewIfNeeded());
  });
});
