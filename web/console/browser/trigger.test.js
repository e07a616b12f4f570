import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook } from "./page.js";

test("a trigger is added, shows its deliveries, replays one and is removed", async (t) => {
  const admin = newWorkspace();
  const task = await admin.newTask(await admin.newBot("coder"), { title: "Triage new issues" });
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const dialog = page.getByRole("dialog");
  const deliveries = page.getByRole("list", { name: "Deliveries" }).getByRole("listitem");

  await go(page, `/tasks/${task.id}`);
  await button("Add a trigger").click();
  await dialog.getByLabel("Events").fill("issues/opened");
  await button("Save").click();
  await dialog.getByText("is not an event's name").waitFor();
  await dialog.getByLabel("Events").fill("issues, push");
  await button("Save").click();
  const secret = await dialog.getByText(/^whsec_/).innerText();
  await button("Done").click();
  const url = await page.getByText(/\/triggers\/task_/).innerText();

  const body = JSON.stringify({ type: "issues.opened", title: "<img src=x onerror=alert(1)>" });
  const post = async () =>
    (await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body })).status;
  assert.equal(await post(), 202);
  await deliveries.getByRole("link", { name: "In progress" }).waitFor();
  await button("Payload").click();
  assert.equal(await dialog.getByLabel("Payload").inputValue(), body);
  await assertAccessible(page);
  await button("Replay").click();
  await deliveries.getByText("Waiting").waitFor();
  await inEachLook(page, "trigger", async () => {
    await deliveries.last().scrollIntoViewIfNeeded();
    await assertAccessible(page);
  });

  await button("Change the trigger").click();
  await button("Remove the trigger").click();
  await deliveries.getByText("Cancelled").waitFor();
  assert.equal(await post(), 404);
});
