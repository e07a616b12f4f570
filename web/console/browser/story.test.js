// One evening with Errand, from the link that `errand up` prints to a restart in the middle of a question.
import assert from "node:assert/strict";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { script, until } from "./api.js";
import { visit } from "./harness.js";
import { firstLink, restart, startRunner } from "./server.js";

test("a person hands work to a real runner and stays in control", async (t) => {
  const page = await visit(t, firstLink);
  const role = (kind, name, within = page) => within.getByRole(kind, { name, exact: typeof name === "string" });
  const click = (name, within) => role("button", name, within).click();
  const panel = role("region", "Task");
  let project;

  await t.test("the empty workspace gives the command that connects an agent", async () => {
    await click("Create bot", role("region", "Connect an agent"));
    const command = await page.getByText(/ERRAND_TOKEN=errand_/).textContent();
    ({ project } = await startRunner(command.match(/ERRAND_TOKEN=(\S+)/)[1]));
    await role("region", "Connect an agent").waitFor({ state: "detached" });
  });

  await t.test("a new task's steps arrive live, and its question is answered", async () => {
    await page.keyboard.press("c");
    await role("textbox", "Title").fill("Write the notes");
    await role("textbox", "Instructions").fill(
      script(
        "Take notes.",
        `errand step "Gather the facts"
        until [ -e go ]; do sleep 0.05; done; rm go
        errand step "Write them down"
        errand ask "Which tone?" --action formal --action casual >notes.txt
        errand deliver notes.txt
        errand ask "Publish them?" --action publish --action hold >decision.txt`,
      ),
    );
    await click("Create and start");
    const steps = role("region", "Steps", panel);
    await steps.getByText("Gather the facts").waitFor();
    assert.equal(await steps.getByText("Write them down").count(), 0);
    await writeFile(join(project, "go"), "");
    await steps.getByText("Write them down").waitFor();
    await until(async () => (await page.title()).startsWith("(1) "));
    await click("casual", panel);
    await panel.getByText("Publish them?").waitFor();
  });

  await t.test("its file downloads", async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), role("link", "Download notes.txt").click()]);
    assert.equal(await readFile(await download.path(), "utf8"), "casual\n");
  });

  await t.test("prompts are queued and reordered", async () => {
    await role("link", /^Queue and changes/, panel).click();
    for (const word of ["one", "two"]) {
      await role("textbox", "New prompt").fill(
        script(`Add ${word}.`, `echo ${word} >>order.log; echo ${word} >${word}.txt`),
      );
      await click("Add to queue");
      await role("button", `Move: Add ${word}.`).waitFor();
    }
    await role("button", "Move: Add one.").hover();
    const target = await role("button", "Move: Add two.").boundingBox();
    await page.mouse.down();
    await page.mouse.move(target.x, target.y + target.height / 2, { steps: 4 });
    await page.getByText("over place 2 of 2").waitFor({ state: "attached" });
    const saved = page.waitForResponse((response) => response.request().postData()?.includes("SessionReorder"));
    await page.mouse.up();
    await saved;
    await page.goBack();
  });

  await t.test("the server dies with an approval pending, and nothing is lost or doubled", async () => {
    const lost = role("status", "Connection").getByText("The connection is lost");
    await role("button", "publish", panel).waitFor(); // The question's words are in the prompt too, which loads sooner.
    await restart(async () => {
      await lost.waitFor();
      await click("publish", panel);
      await page.getByText("Errand cannot be reached").first().waitFor();
    });
    await lost.waitFor({ state: "detached" });
    await click("publish", panel);
    await role("link", "Executions 3", panel).waitFor();
    await panel.getByText("Completed").first().waitFor();
    assert.equal(await readFile(join(project, "decision.txt"), "utf8"), "publish\n");
    assert.equal(await readFile(join(project, "order.log"), "utf8"), "two\none\n");
    assert.doesNotMatch(await page.title(), /^\(/);
  });

  await t.test("a prompt's diff is read, and undone", async () => {
    await role("link", /^Queue and changes/, panel).click();
    await role("link", /^Prompt 3 Add one/).click();
    await role("region", "Prompt 3").getByRole("insertion").filter({ hasText: "one" }).nth(1).waitFor();
    await click("Undo prompt 3");
    await click("Undo", page.getByRole("dialog"));
    await page.getByText("Prompt 3 was undone.").waitFor();
    assert.deepEqual((await readdir(project)).sort(), ["decision.txt", "notes.txt", "order.log", "two.txt"]);
    await role("link", "Execution of prompt 1").click();
  });

  await t.test("the task gets a schedule and new instructions", async () => {
    await role("link", "Edit", panel).click();
    await role("textbox", "Instructions").fill("Something else.");
    await role("radio", "Weekly").check();
    await role("region", "Next runs").getByRole("listitem").nth(4).waitFor();
    await click("Save");
    await panel
      .getByText(/Every \w+day/i)
      .first()
      .waitFor();
  });

  await t.test("the old instructions are restored", async () => {
    await role("link", "History of the instructions").click();
    await role("link", /^Version 1/, role("navigation", "Versions")).click();
    await click("Restore");
    await role("link", /^Version 3/, role("navigation", "Versions")).click();
    await role("region", "Version 3").getByRole("insertion").filter({ hasText: "Take notes." }).first().waitFor();
  });
});
