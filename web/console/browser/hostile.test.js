// The harness fails a test on any alert, on any request to another origin, and on anything that the policy had to block.
import assert from "node:assert/strict";
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { go, settled } from "./page.js";

const markup = "<img src=x onerror=alert(1)>";
const whole = `${markup} <script>alert(2)</script>`;
const markdown = `${whole}\n\n[click](javascript:alert(3)) ![pixel](http://127.0.0.1:1/pixel.png)`;
const files = {
  [`${markup}.html`]: `<!doctype html>${whole}`,
  "drawing.svg": '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"><script>alert(5)</script></svg>',
  "notes.md": markdown,
};
const patch = `diff --git a/${markup}.html b/${markup}.html
new file mode 100644
index 0000000..1111111
--- /dev/null
+++ b/${markup}.html\t
@@ -0,0 +1 @@
+${whole}
`;

test("script in what people and agents write is shown, and does not run", async (t) => {
  const admin = newWorkspace();
  const bot = await admin.newBot(markup);
  const task = await admin.newTask(bot, { title: whole, instructions: markdown, start: true });
  await bot.steps(task, [{ title: whole, status: "IN_PROGRESS" }]);
  await bot.say(task, [{ body: markdown }, { kind: "LOG", body: whole }]);
  await bot.changed(task, patch);
  const urls = [];
  for (const [name, content] of Object.entries(files))
    urls.push((await bot.deliver(task, name, content)).deliverable.fileUrl);
  await bot.ask(task, { prompt: markdown, details: { [markup]: whole }, actions: [{ label: markup, value: "a" }] });

  const page = await visit(t, await admin.signInLink());
  async function assertShownAsText(within, text) {
    await within.getByText(text).first().waitFor();
    await settled(page);
    assert.equal(
      await page.locator('body script, [onerror], [onload], img[src="x"], iframe, [href^="javascript:"]').count(),
      0,
    );
  }
  const region = (name) => page.getByRole("region", { name, exact: true });
  for (const [path, within] of [
    ["/tasks", region("Task list")],
    ["/inbox", page.getByRole("list", { name: "Questions" })],
    [`/sessions/${task.sessionId}`, region("Changes")],
    [`/documents/${task.documentId}`, region("Version 1")],
    [`/tasks/${task.id}?view=channel`, page.getByRole("log")],
    [`/tasks/${task.id}`, region("Steps")],
  ]) {
    await go(page, path);
    await assertShownAsText(within, "<script>alert(2)</script>");
  }

  for (const preview of await page.getByRole("button", { name: /^Preview / }).all()) {
    await preview.click();
    await assertShownAsText(region("Content"), "</script>");
    await page.keyboard.press("Escape");
  }
  for (const url of urls.slice(0, 2)) {
    const saved = page.waitForEvent("download");
    await page.evaluate((to) => location.assign(to), url);
    await saved;
  }

  const policy = (await page.request.get("/")).headers()["content-security-policy"];
  assert.match(
    policy.replace("img-src 'self' data:", "img-src 'self'"),
    /^default-src 'none'(; [a-z-]+ '(self|none)')+$/,
  );
});
