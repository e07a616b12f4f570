import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, inEachLook } from "./page.js";
import { startProvider } from "./provider.js";
import { origin, restart } from "./server.js";

test("single sign-on", async (t) => {
  const admin = newWorkspace();
  const provider = await startProvider(t, `${origin}/sso/callback`);
  const settings = {
    issuer: provider.issuer,
    "client-id": "errand",
    "client-secret": "secret",
    domain: "example.com",
    role: "member",
    workspace: admin.slug,
  };
  await restart(
    undefined,
    Object.entries(settings).map(([name, value]) => `--oidc-${name}=${value}`),
  );
  t.after(() => restart());

  async function members() {
    const { workspace } = await admin.call("{ viewer { workspace { members { role user { email } } } } }");
    return workspace.members.map(({ role, user }) => `${user.email} ${role}`).sort();
  }
  async function signInAs(t, login, alter) {
    provider.alter = alter;
    const page = await visit(t, null, { otherOrigin: provider.issuer, reducedMotion: "reduce" });
    await page.goto("/settings/account");
    await page.getByRole("link", { name: "Use single sign-on" }).click();
    await page.getByLabel("Login").fill(login);
    await page.getByRole("button", { name: "Continue" }).click();
    return page;
  }
  const asking = (name, value) => (url) => url.pathname === "/auth" && url.searchParams.set(name, value);
  function asOtherClient(url, headers) {
    asking("client_id", "other")(url);
    if (url.pathname === "/token") headers.authorization = `Basic ${btoa("other:secret")}`;
  }

  for (const [what, login, alter, reason] of [
    ["a wrong state", "member", asking("state", "wrong"), "was not started in this browser"],
    ["a wrong nonce", "member", asking("nonce", "wrong"), "is not meant for this sign-in"],
    ["a wrong audience", "member", asOtherClient, "is not meant for this sign-in"],
    ["a wrong domain", "outsider", undefined, "addresses at example.org may not sign in"],
    ["an admin's address that is not verified", "unverified", undefined, "has not verified the address"],
  ]) {
    await t.test(`${what} is refused`, async (t) => {
      const page = await signInAs(t, login, alter);
      await page.getByRole("alert").getByText(reason).waitFor();
      if (login === "outsider") await inEachLook(page, "sso-refused", () => assertAccessible(page));
      await page.goto("/tasks");
      await page.getByRole("heading", { name: "Sign in to Errand" }).waitFor();
      assert.deepEqual(await members(), ["admin@example.com ADMIN"]);
    });
  }

  await t.test("a newcomer joins once with the default role, and a member keeps theirs", async (t) => {
    for (const login of ["member", "member", "admin"]) {
      const page = await signInAs(t, login);
      await page.getByRole("main").getByText(`${login}@example.com`).waitFor();
      assert.equal(page.url(), `${origin}/settings/account`);
      assert.deepEqual(await members(), ["admin@example.com ADMIN", "member@example.com MEMBER"]);
    }
  });
});
