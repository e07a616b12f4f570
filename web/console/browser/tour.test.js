// Visits every page. With ERRAND_TEST_SCREENSHOTS it does so at three widths in both themes, and saves what it sees.
import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { assertAccessible, go, settled, signIn } from "./page.js";
import { fillWithSample } from "./sample.js";
import { startRunner } from "./server.js";

const folder = process.env.ERRAND_TEST_SCREENSHOTS;
const looks = [
  [1440, "light"],
  [390, "dark"],
  ...(folder
    ? [
        [1440, "dark"],
        [1280, "light"],
        [1280, "dark"],
        [390, "light"],
      ]
    : []),
];

const pagesOf = ({ asking, confined, failed, completed, paused, upcoming, coded, coder, bot }) => ({
  tasks: "/tasks",
  upcoming: "/tasks?tab=upcoming",
  finished: "/tasks?tab=finished",
  filtered: "/tasks?status=failed",
  asking: `/tasks/${asking.id}`,
  channel: `/tasks/${asking.id}?view=channel`,
  confined: `/tasks/${confined.id}`,
  paused: `/tasks/${paused.id}`,
  completed: `/tasks/${completed.id}`,
  failed: `/tasks/${failed.id}`,
  executions: `/tasks/${coded.id}?view=executions`,
  new: "/tasks/new",
  edit: `/tasks/${completed.id}/edit`,
  history: `/documents/${upcoming.documentId}`,
  inbox: "/inbox",
  morning: "/report",
  sessions: "/sessions",
  session: `/sessions/${coded.sessionId}`,
  diff: `/sessions/${coded.sessionId}?prompt=2`,
  landing: `/sessions/${coded.sessionId}?show=landing`,
  "confined-prompt": `/sessions/${confined.sessionId}?prompt=1`,
  bots: "/bots",
  bot: `/bots/${bot.id}`,
  instructions: `/bots/${coder.id}/instructions`,
  runners: `/bots/${coder.id}/runners`,
  spending: `/bots/${coder.id}/spending`,
  usage: "/usage",
  ...Object.fromEntries(
    ["account", "members", "bots", "rules", "spending", "tokens", "webhooks", "audit"].map((tab) => [
      `settings-${tab}`,
      `/settings/${tab}`,
    ]),
  ),
  missing: "/nowhere",
});

test("every page is accessible, fits its window and stays on its own origin", async (t) => {
  const admin = newWorkspace();
  const page = await visit(t, null, { reducedMotion: "reduce" });
  async function inspect(name) {
    await settled(page);
    assert.equal(await page.getByText("This could not be loaded").count(), 0);
    for (const [width, colorScheme] of looks) {
      await page.setViewportSize({ width, height: { 390: 844, 1280: 800, 1440: 900 }[width] });
      await page.emulateMedia({ colorScheme });
      await settled(page);
      if (folder) {
        await page.waitForFunction(() => !document.querySelector("form [aria-disabled=true]")); // A new question waits a moment.
        await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png` });
      }
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, "it scrolls sideways");
      await assertAccessible(page);
    }
  }

  await page.goto("/");
  await t.test("sign-in", () => inspect("sign-in"));
  await signIn(page, await admin.signInLink());
  await t.test("empty", () => inspect("empty"));
  const pages = pagesOf(await fillWithSample(admin, startRunner));

  for (const [name, path] of Object.entries(pages)) {
    await page.setViewportSize({ width: 1440, height: 900 });
    await go(page, path);
    await t.test(name, () => inspect(name));
  }
});
