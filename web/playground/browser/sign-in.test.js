import assert from "node:assert/strict";
import { test } from "node:test";
import {
  adminToken,
  api,
  dataOf,
  expectAccount,
  openWindow,
  origin,
  run,
  signInLink,
  stored,
  visit,
} from "./harness.js";

const viewer = "{ viewer { role } }";
const tokenOf = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("errand.playground.account")).token);
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test("a link signs in once, and signing out revokes its token in every window", async (t) => {
  const link = await signInLink();
  const page = await visit(t, link);
  await expectAccount(page, "admin in");
  assert.equal(page.url(), `${origin}/playground`);
  const token = await tokenOf(page);

  const second = await openWindow(page.context(), link);
  await second
    .getByRole("alert")
    .getByText(/already used.*Ask an admin/)
    .waitFor();
  assert.equal((await dataOf(second, "WhoAmI")).viewer.role, "ADMIN", "a spent link signs nobody out");

  await Promise.all([page.waitForResponse("/graphql"), press(page, "Sign out")]);
  await expectAccount(second, "Not signed in");
  assert.ok(!(await stored(page)).includes(token));
  assert.equal((await api(viewer, {}, token)).errors[0].extensions.code, "UNAUTHENTICATED");
});

test("a wrong link offers a token instead, which signing out does not revoke", async (t) => {
  const page = await visit(t, "/sign-in#code=wrong");
  const dialog = page.getByRole("dialog");
  await dialog.getByText(/link is wrong.*Ask an admin/).waitFor();
  assert.equal(page.url(), `${origin}/playground`);

  await page.getByLabel("Token").fill(`Bearer ${adminToken} `);
  await press(page, "Sign in with token");
  await expectAccount(page, "admin in");

  await press(page, "Sign out");
  assert.equal((await run(page, "WhoAmI")).errors[0].extensions.code, "UNAUTHENTICATED");
  assert.deepEqual((await api(viewer)).data, { viewer: { role: "ADMIN" } });
});

test("a password signs in, until the sign-in is revoked", async (t) => {
  const [email, password, name] = ["member@example.com", "a long password", "<b>Member</b>"];
  const added = await api(
    "mutation ($input: AddMemberInput!) { addMember(input: $input) { member { user { id } } } }",
    {
      input: { email, name },
    },
  );
  const link = await api(
    "mutation ($id: ID) { createSignInLink(userId: $id) { code } }",
    added.data.addMember.member.user,
  );
  const redeemed = await api(
    "mutation ($code: String!) { redeemSignInLink(code: $code) { token } }",
    link.data.createSignInLink,
  );
  await api(
    "mutation ($password: String!) { changePassword(new: $password) { token } }",
    { password },
    redeemed.data.redeemSignInLink.token,
  );

  const page = await visit(t, "/playground");
  await press(page, "Sign in");
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill("not the password");
  await press(page, "Sign in with password");
  await page.getByRole("dialog").getByRole("alert").waitFor();

  await page.getByLabel("Password").fill(password);
  await press(page, "Sign in with password");
  await expectAccount(page, `${name} · member in`);

  await api("mutation { logout { id } }", {}, await tokenOf(page));
  await run(page, "WhoAmI");
  await page.getByRole("alert").getByText("Sign in again").waitFor();
  await expectAccount(page, "Not signed in");
});
