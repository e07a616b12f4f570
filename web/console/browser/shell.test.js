import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { go, settled } from "./page.js";

test("the shell", async (t) => {
  const admin = newWorkspace();
  const task = await admin.newTask(await admin.newBot("bot"), {
    title: "Tidy",
    instructions: "Be *neat*",
    start: true,
  });
  const member = { name: "Mia", email: "mia@example.com", role: "MEMBER" };
  const { user } = (await admin.mutate("addMember", member, "member { user { id } }")).member;
  const page = await visit(t, await admin.signInLink(user.id));
  const context = page.context();
  const link = (name) => page.getByRole("link", { name, exact: true });

  await t.test("the first page loads under 250 KB of script", async () => {
    await (await context.newCDPSession(page)).send("Network.clearBrowserCache");
    await page.goto("/tasks");
    await page.getByRole("article").waitFor();
    await settled(page);
    const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map((each) => each.toJSON()));
    const bytes = loaded.reduce((sum, each) => sum + (each.name.endsWith(".js") ? each.encodedBodySize : 0), 0);
    t.diagnostic(`${bytes} bytes`);
    assert.ok(bytes > 0 && bytes < 250_000, `${bytes} bytes`);
  });

  await t.test("a page that is first opened in an outage comes back by itself", async () => {
    await context.setOffline(true);
    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keyboard shortcuts" }).getByRole("button", { name: "Close" }).click();
    await link("Usage").click();
    await page.getByText("This page could not be loaded").waitFor();
    await context.setOffline(false);
    await page.getByRole("heading", { name: "Usage", level: 1 }).waitFor();
  });

  await t.test("a script that stays missing causes one reload, and missing Markdown none", async () => {
    let loads = 0;
    page.on("request", (request) => request.isNavigationRequest() && loads++);
    await page.route(/(BotsPage|RenderedMarkdown)-.*\.js$/, (route) => route.fulfill({ status: 404 }));
    await link("Bots").click();
    await page.getByText("a part of this page did not arrive").waitFor();
    await go(page, `/tasks/${task.id}`);
    await page.getByText("Be *neat*").first().waitFor();
    await settled(page);
    assert.ok(await page.getByText("Be *neat*").first().isVisible());
    assert.equal(loads, 1);
    await page.unrouteAll();
  });

  await t.test("a draft is cleared although its box was closed and opened while it was sent", async () => {
    await link("Channel").click();
    let release;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    await page.route("**/graphql", async (route) => {
      if (route.request().postData()?.includes("PanelSendPrompt")) await held;
      await route.continue();
    });
    const box = page.getByRole("textbox", { name: "Message" });
    await box.fill("hello");
    await page.getByRole("button", { name: "Send", exact: true }).click();
    await link("Overview").click();
    await link("Channel").click();
    assert.equal(await box.inputValue(), "hello");
    release();
    await until(async () => (await box.inputValue()) === "");
    await page.unrouteAll({ behavior: "wait" });
  });

  await t.test("a new role is followed, and a removed member is offered a sign-in", async () => {
    await page.clock.install();
    await page.goto("/tasks#page");
    await link("New task").waitFor();
    await admin.call("mutation ($id: ID!) { updateMember(id: $id, role: VIEWER) { __typename } }", user);
    await page.clock.fastForward(10_000);
    await link("New task").waitFor({ state: "hidden" });
    await admin.call("mutation ($id: ID!) { removeMember(id: $id) { id } }", user);
    await go(page, "/sessions#page");
    await page
      .getByRole("alert")
      .filter({ hasText: "You are signed out" })
      .getByRole("button", { name: "Sign in" })
      .waitFor();
    await page.evaluate(() => dispatchEvent(new Event("offline"))); // The server would take a while to close the socket.
    await link("Sign in again").click();
    await page.getByRole("heading", { name: "Sign in to Errand" }).waitFor();
  });
});
