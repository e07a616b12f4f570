// The tests share one server and one browser. Each has a workspace of its own.
import assert from "node:assert/strict";
import { after } from "node:test";
import { apiOf } from "./api.js";
import { launch, openProfile, signIn } from "./page.js";
import { createWorkspace, origin, stopAll } from "./server.js";

const browser = await launch();
after(async () => {
  await browser.close();
  await stopAll();
});

let workspaces = 0;

/** Returns the API as the admin of a new workspace sees it. */
export function newWorkspace() {
  const slug = `team-${++workspaces}`;
  return { ...apiOf(origin, createWorkspace(slug)), slug };
}

/** Opens a page in a fresh profile, signed in by a link if there is one. The test fails on any fault of that profile. */
export async function visit(t, link, options) {
  const { context, faults } = await openProfile(browser, origin, options);
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  if (link) await signIn(page, link);
  return page;
}
