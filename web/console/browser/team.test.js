import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { apiOf, until } from "./api.js";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, inEachLook, mutationsDuring } from "./page.js";
import { origin } from "./server.js";

test("running a team", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot("coder");
  const page = await visit(t, await admin.signInLink(), { reducedMotion: "reduce" });
  const button = (name, on = page) => on.getByRole("button", { name, exact: true });
  const dialog = page.getByRole("dialog");
  const add = async (name, role) =>
    (await admin.mutate("addMember", { email: `${name}@example.com`, name, role }, "member { user { id } }")).member
      .user;
  async function choose(name, item) {
    await go(page, "/settings/members");
    await button(`Actions for ${name}`).click();
    await page.getByRole("menuitem", { name: item }).click();
  }
  async function takeSecret() {
    const secret = await dialog
      .getByRole("code")
      .filter({ hasText: /errand_|whsec_/ })
      .innerText();
    await page.mouse.click(5, 5); // A click outside must not close what is shown only once.
    await button("Done").click();
    return secret;
  }
  async function isRefused(t, link) {
    const guest = await visit(t, null);
    await guest.goto(link);
    await guest.getByRole("alert").filter({ hasText: /link/ }).waitFor();
  }

  await t.test("a new link ends the old one, and an invitation is listed and revoked", async (t) => {
    const old = await admin.signInLink((await add("guest", "MEMBER")).id);
    await choose("guest", "New sign-in link");
    const link = await takeSecret();
    await isRefused(t, old);
    await page.getByText("Invited").waitFor();
    await choose("guest", "Revoke the link");
    await page.getByText("Invited").waitFor({ state: "detached" });
    await isRefused(t, link);
  });

  await t.test("somebody else's link asks first, and is not used up", async (t) => {
    const link = await admin.signInLink((await add("invited", "MEMBER")).id);
    await page.goto(link);
    await page.getByRole("heading", { name: "Sign in as invited?" }).waitFor();
    await inEachLook(page, "switch-person", () => assertAccessible(page));
    await button("Stay signed in as Admin").click();
    await page.getByRole("navigation", { name: "Main" }).waitFor();
    await visit(t, link);
  });

  await t.test("an admin's link resets a forgotten password", async (t) => {
    const user = await add("forgetful", "MEMBER");
    async function setPassword(on, password) {
      await on.getByLabel("New password", { exact: true }).fill(password);
      await on.getByLabel("New password again").fill(password);
      await button("Save", on).click();
      await on.getByText("Your password is set.").waitFor();
    }
    const before = await visit(t, await admin.signInLink(user.id));
    await go(before, "/settings/account");
    await button("Set password", before).click();
    await setPassword(before, "forgotten password");
    await page.reload();
    await choose("forgetful", "Link to reset the password");
    const after = await visit(t, null);
    await after.goto(await takeSecret());
    await setPassword(after, "remembered password");
  });

  await t.test("removing an admin lists the bots' tokens that they made, and can revoke them", async (t) => {
    const leaver = await visit(t, await admin.signInLink((await add("leaver", "ADMIN")).id));
    await go(leaver, "/settings/tokens");
    await button("New bot token", leaver).click();
    await leaver.getByLabel("Name").fill("their laptop");
    await leaver.getByRole("dialog").getByLabel("Bot", { exact: true }).selectOption("coder");
    await button("Create", leaver).click();
    const holder = apiOf(
      origin,
      await leaver
        .getByRole("dialog")
        .getByRole("code")
        .filter({ hasText: /errand_/ })
        .first()
        .innerText(),
    );
    await leaver.close();
    await page.reload();
    await choose("leaver", "Remove");
    await dialog.getByRole("list", { name: "Bots' tokens" }).getByText("their laptop").waitFor();
    await dialog.getByRole("switch", { name: /^Revoke these too/ }).check();
    await inEachLook(page, "remove-admin", () => assertAccessible(page));
    assert.equal((await holder.call("{ viewer { actor { id } } }")).actor.id, bot.id);
    await button("Remove").click();
    await dialog.waitFor({ state: "detached" });
    await assert.rejects(holder.call("{ viewer { role } }"), /UNAUTHENTICATED/);
  });

  await t.test("a create whose reply was lost makes one record when it is pressed again", async () => {
    for (const [path, opener, values, verb, list] of [
      ["/settings/webhooks", "New webhook", { URL: "http://127.0.0.1:1/hook" }, "Create", "webhooks { id }"],
      ["/settings/tokens", "New token", { Name: "script" }, "Create", "viewer { tokens { id } }"],
      ["/settings/rules", "New rule", { Command: "npm test" }, "Add", "rules { id }"],
      ["/bots", "New bot", { Name: "extra" }, "Create", "bots { id }"],
      [
        "/settings/members",
        "Invite",
        { Name: "Late", Email: "late@example.com" },
        "Add and get a link",
        "viewer { workspace { members { user { id } } } }",
      ],
    ]) {
      const count = async () => JSON.stringify(await admin.call(`{ ${list} }`)).split('"id"').length;
      const before = await count();
      await page.goto(path);
      await button(opener).first().click();
      for (const [label, value] of Object.entries(values))
        await dialog.getByRole("textbox", { name: label, exact: true }).fill(value);
      await page.route("**/graphql", async (route) => {
        if (!route.request().postData().includes('"query":"mutation')) return route.continue();
        await route.fetch();
        return route.abort();
      });
      const submit = dialog.getByRole("button", { name: verb });
      await submit.click();
      await dialog.getByRole("alert").waitFor();
      await page.unrouteAll({ behavior: "wait" });
      await submit.click();
      await submit.waitFor({ state: "detached" });
      assert.equal(await count(), before + 1, opener);
    }
  });

  await t.test("a read-only token cannot write, and the audit log has it", async () => {
    await page.goto("/settings/tokens");
    await button("New token").click();
    await dialog.getByLabel("Name").fill("dashboard");
    await dialog.getByRole("switch", { name: "Read only" }).check();
    await inEachLook(page, "token-scope", () => assertAccessible(page));
    await button("Create").click();
    const holder = apiOf(origin, await takeSecret());
    await assert.rejects(holder.newTask(bot, { title: "No" }), /FORBIDDEN/);
    await go(page, "/settings/audit");
    await page.getByRole("main").getByText("dashboard").waitFor();
  });

  await t.test("a phone is connected by a QR code", async (t) => {
    const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    t.after(() => server.close().closeAllConnections());
    await once(server, "listening");
    await go(page, "/settings/account");
    await page.getByRole("button", { name: /^Connect/ }).click();
    await dialog.getByLabel("ntfy server").fill(`http://127.0.0.1:${server.address().port}`);
    assert.equal((await mutationsDuring(page, () => button("Get the QR code").dblclick())).length, 1);
    await until(() => dialog.getByRole("img").evaluate((image) => image.naturalWidth > 0));
    await inEachLook(page, "phone", () => assertAccessible(page));
    await button("Done").click();
    assert.equal((await mutationsDuring(page, () => button("Disconnect").dblclick())).length, 1);
    await button("Disconnect").waitFor({ state: "detached" });
  });
});
