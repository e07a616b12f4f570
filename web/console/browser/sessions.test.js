import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { script, until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go } from "./page.js";
import { startRunner } from "./server.js";

const added = (path, lines) =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;

const edited = `diff --git a/a.js b/a.js
old mode 100644
new mode 100755
--- a/a.js
+++ b/a.js
@@ -1 +1 @@
-const port = 3000;
\\ No newline at end of file
+const port = 8080;
`;

test("sessions", async (t) => {
  const admin = newWorkspace();
  const [bot, coder] = [await admin.newBot("reporter"), await admin.newBot("coder")];
  await startRunner(coder.token);
  const coded = await admin.newTask(coder, {
    title: "Count",
    start: true,
    instructions: script("Write one.", "echo one >count.txt"),
    initialPretasks: [script("Write two.", "echo two >count.txt")],
  });
  const page = await visit(t, await admin.signInLink());
  const button = (name, within = page) => within.getByRole("button", { name });
  const dialog = page.getByRole("dialog");

  await t.test("a path leads to its file in a paged diff, which can be read, narrowed and downloaded", async () => {
    const task = await admin.newTask(bot, { title: "Change much", start: true });
    const many = Array.from({ length: 110 }, (_, index) =>
      added(`many/${100 + index}%41.txt`, [`file ${100 + index}`]),
    );
    const cut = added("z.txt", Array(300).fill("long ".repeat(800)));
    await bot.steps(task, [{ title: "Edit" }]);
    await bot.changed(task, edited + many.join("") + cut);

    await go(page, "/sessions");
    await page.getByRole("searchbox", { name: "Path that a prompt touched" }).fill("many/205%41.txt");
    await page.getByRole("list", { name: "Prompts" }).getByRole("link", { name: "Change much" }).click();
    const changes = page.getByRole("region", { name: "Changes" });
    await changes.getByText("file 205").waitFor();
    await button("z.txt", page.getByRole("navigation", { name: "Files" })).click();
    await until(async () => {
      await changes.evaluate((element) => element.scrollTo(0, element.scrollHeight));
      return changes.getByText("Only the first 1 MiB").isVisible();
    });
    assert.ok((await changes.getByRole("insertion").count()) > 0, "the lines before the cut are shown");
    await button("z.txt", changes).click(); // Its header has stuck, far below its place.
    await changes.getByText("Only the first 1 MiB").waitFor({ state: "detached" });

    await button("Exclude").click();
    await dialog.getByRole("textbox", { name: "Patterns" }).fill("many/\nz.txt");
    await button("Apply").click();
    await button("111 files excluded").waitFor();
    await changes.locator("[data-scope=keyword]").first().waitFor();
    assert.deepEqual(await changes.locator("mark").allTextContents(), ["3000", "8080"]);
    assert.match(await changes.textContent(), /to an executable file.*3000;No newline at the end/);
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download patch").click()]);
    assert.equal(readFileSync(await download.path(), "utf8"), edited);
  });

  await t.test("a move shows at once, and holds when someone else changes the queue meanwhile", async () => {
    const { session } = await admin.mutate("openSession", { botId: bot.id }, "session { id }");
    const queue = async (content) =>
      (await admin.mutate("addPretask", { sessionId: session.id, content }, "pretask { id }")).pretask;
    const first = await queue("A");
    for (const content of "BCD") await queue(content);
    await go(page, `/sessions/${session.id}`);
    const entries = page.getByRole("list", { name: "Waiting prompts" }).getByRole("listitem");
    const shows = (order) => until(async () => (await entries.allTextContents()).join("") === order);
    const saved = (order) =>
      until(async () => {
        const { pretasks } = await admin.call(
          "query ($id: ID!) { session(id: $id) { pretasks { content } } }",
          session,
        );
        return pretasks.map(({ content }) => content).join("") === order;
      });

    let release;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    await page.route("**/graphql", async (route) => {
      if (/SessionQueueOrder|SessionReorder/.test(route.request().postData())) await held;
      await route.continue();
    });
    await button("Move: D").press("Space");
    await page.getByText("over place 4 of 4").waitFor({ state: "attached" });
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve))); // dnd-kit hears keys from the next task on.
    await page.keyboard.press("ArrowUp");
    await page.getByText("over place 3 of 4").waitFor({ state: "attached" });
    await page.keyboard.press("Space");
    await shows("ABDC");
    await admin.call("mutation ($id: ID!) { deletePretask(id: $id) { id } }", first);
    await queue("E");
    await shows("BDCE");
    release();
    await saved("BDCE");
    await page.unrouteAll({ behavior: "wait" });

    await button("Move: B").hover();
    const target = await button("Move: E").boundingBox();
    await page.mouse.down();
    await page.mouse.move(target.x, target.y + target.height / 2, { steps: 4 });
    await page.getByText("over place 4 of 4").waitFor({ state: "attached" });
    await page.mouse.up();
    await saved("DCEB");
    await shows("DCEB");
  });

  await t.test("after a lost reply only the same request is offered, even after a reload", async () => {
    const box = page.getByRole("textbox", { name: "New prompt" });
    for (const [tried, other, operation, counts] of [
      ["Add to queue", "Send now", "SessionAddPretask", [1, 0]],
      ["Send now", "Add to queue", "SessionSendPrompt", [0, 1]],
    ]) {
      const { session } = await admin.mutate("openSession", { botId: bot.id }, "session { id }");
      await admin.call(
        "mutation ($id: ID!) { setAutoExecute(sessionId: $id, enabled: false) { __typename } }",
        session,
      );
      await go(page, `/sessions/${session.id}`);
      await page.getByText("No prompts are waiting.").waitFor();
      await page.route("**/graphql", async (route) => {
        if (route.request().postDataJSON().operationName !== operation) return route.continue();
        await route.fetch();
        await route.abort();
      });
      await box.fill("# Only `once`");
      await button(tried).click();
      await page.getByText("may have arrived").waitFor();
      await page.unrouteAll();
      await page.reload();
      assert.deepEqual([await button(other).isEnabled(), await box.isEditable()], [false, false]);
      await button(tried).click();
      await until(async () => (await box.inputValue()) === "");
      const { pretasks, currentExecution } = await admin.call(
        "query ($id: ID!) { session(id: $id) { pretasks { id } currentExecution { id } } }",
        session,
      );
      assert.deepEqual([pretasks.length, currentExecution ? 1 : 0], counts);
      if (pretasks.length > 0) await button("Move: Only once").waitFor();
    }
  });

  await t.test("the keys lead from the search through the list", async () => {
    await go(page, "/sessions");
    const links = page.getByRole("list", { name: "Sessions" }).getByRole("link");
    const focused = page.locator(":focus");
    const search = page.getByRole("searchbox", { name: "Search sessions" });
    await search.press("ArrowDown");
    await links.first().and(focused).waitFor();
    await page.keyboard.press("j");
    await links.nth(1).and(focused).waitFor();
    await search.fill("Count");
    await search.press("Enter");
    await links.filter({ hasText: "Count" }).and(focused).waitFor();
  });

  await t.test("an undo names the files in its way, and marks its prompt until it is undone itself", async () => {
    await go(page, `/sessions/${coded.sessionId}`);
    const prompts = page.getByRole("region", { name: "Prompts" });
    const mark = prompts.getByRole("listitem").filter({ hasText: "Write two." }).first().getByText("Undone");
    async function undo(number) {
      await button(`Undo prompt ${number}`).click();
      await button("Undo", dialog).click();
    }
    await button("Undo prompt 2").waitFor();
    await button("Undo prompt 1").click();
    await dialog.getByRole("list", { name: "Files to undo" }).getByText("count.txt is deleted").waitFor();
    await dialog.getByText("Edits of your own, made while the agent worked, may be among").waitFor();
    await assertAccessible(page);
    await button("Undo", dialog).click();
    await prompts.getByRole("list", { name: "Files in conflict" }).getByText("count.txt").waitFor();
    await prompts.getByText(/Prompt 1 was not undone: .*in the way/).waitFor();
    await go(page, "/tasks?tab=finished");
    await page
      .getByRole("article", { name: "Count" })
      .getByText(/Undo failed: .*in the way/)
      .waitFor();
    await go(page, `/sessions/${coded.sessionId}`);
    await undo(2);
    await mark.waitFor();
    await prompts.getByRole("listitem").last().getByText("Undo", { exact: true }).waitFor();
    await prompts.and(page.locator(":focus")).waitFor();
    await undo(4);
    await mark.waitFor({ state: "detached" });
  });
});
