import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { go } from "./page.js";

test("composing a task", async (t) => {
  const admin = newWorkspace();
  await admin.newBot("first");
  const bot = await admin.newBot("second");
  const page = await visit(t, await admin.signInLink(), { timezoneId: "Asia/Tokyo" });
  const box = (name) => page.getByRole("textbox", { name, exact: true });
  const click = (name, role = "button") => page.getByRole(role, { name, exact: true }).click();
  const fields =
    "id title project status bot { id } initialPretasks schedule { at timezone } document { id currentVersion { content } }";
  const tasks = async () => (await admin.call(`{ tasks { nodes { ${fields} } } }`)).nodes;
  const write = (id, content) =>
    admin.call(
      "mutation ($id: ID!, $input: UpdateDocumentInput!) { updateDocument(id: $id, input: $input) { __typename } }",
      {
        id,
        input: { content },
      },
    );
  let task;

  await t.test("a draft outlasts a lost reply, a reload and an edit, and makes one task", async () => {
    await go(page, `/tasks/new?bot=${bot.id}`);
    await box("Title").fill("Report");
    await box("Instructions").fill("one\ntwo\nthree");
    for (const [index, text] of ["later", "sooner"].entries()) {
      await click("Add prompt");
      await box(`Prompt ${index + 1}`).fill(text);
    }
    await click("Move prompt 2 up");
    await click("Cron", "radio");
    await box("Cron expression").fill("61 * * * *");
    await page.getByRole("alert").filter({ hasText: "61" }).waitFor();
    assert.equal(await box("Cron expression").getAttribute("aria-invalid"), "true");
    await click("Once", "radio");
    assert.equal(await page.getByLabel("Time zone").inputValue(), "Asia/Tokyo");
    await page.getByLabel("Time zone").selectOption("Europe/Paris");
    await page.getByLabel("Date and time").fill("2090-07-01T09:00");
    await page.getByRole("region", { name: "Next runs" }).getByText("Jul 1, 2090 9:00").waitFor();

    await page.route("**/graphql", async (route) => {
      if (route.request().postDataJSON().operationName !== "ComposeCreate") return route.continue();
      await route.fetch();
      await route.abort();
    });
    await box("Title").press("Control+Enter"); // With a schedule, Create is the highlighted button.
    await page.getByRole("alert").filter({ hasText: "cannot be reached" }).waitFor();
    await page.unrouteAll();
    await page.reload();
    await box("Title").fill("Yearly report");
    await click("Create and start");
    await page.waitForURL((url) => url.pathname !== "/tasks/new");

    const all = await tasks();
    assert.equal(all.length, 1);
    [task] = all;
    assert.deepEqual(
      [task.title, task.status, task.bot.id, task.initialPretasks, task.schedule],
      [
        "Yearly report",
        "IN_PROGRESS",
        bot.id,
        ["sooner", "later"],
        { at: "2090-07-01T07:00:00Z", timezone: "Europe/Paris" },
      ],
    );
  });

  await t.test("an edit sends only what changed, and merges another's version", async () => {
    await go(page, `/tasks/${task.id}/edit`);
    await box("Instructions").fill("ONE\ntwo\nmine");
    await page.getByLabel("Project").fill("site");
    await write(task.document.id, "one\ntwo\ntheirs");
    await page.getByRole("region", { name: "Conflict" }).waitFor();
    await click("Save");
    await click("Combine both");
    assert.equal(
      await box("Instructions").inputValue(),
      "ONE\ntwo\n<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> theirs",
    );
    await box("Instructions").fill("ours");
    const update = page.waitForRequest((request) => request.postData()?.includes("ComposeUpdate"));
    await box("Instructions").press("Control+Enter");
    assert.deepEqual((await update).postDataJSON().variables.input, { project: "site", ifRevision: "1" });
    await page.waitForURL(`/tasks/${task.id}`);
    assert.equal((await tasks())[0].document.currentVersion.content, "ours");
  });

  await t.test("the history pages, stays whole as versions come, and restores", async () => {
    for (let version = 4; version <= 31; version++) await write(task.document.id, `text ${version}`);
    await go(page, `/documents/${task.document.id}`);
    const versions = page.getByRole("navigation", { name: "Versions" }).getByRole("link");
    await versions.getByText("Version 31").waitFor();
    await click("Show older versions");
    await versions.getByText("Version 1", { exact: true }).click();
    await click("Restore");
    await versions.getByText("Restored version 1").waitFor();
    assert.equal(await versions.count(), 32);
    await page.getByLabel("Compare with").selectOption("Version 2");
    await page.getByRole("region", { name: "Version 32" }).getByText("theirs").waitFor();
    assert.equal((await tasks())[0].document.currentVersion.content, "one\ntwo\nthree");
  });
});
