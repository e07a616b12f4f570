// Measures what a frame of scrolling costs in a huge list, beside a small one of the same kind.
import { test } from "node:test";
import { newWorkspace, visit } from "./harness.js";
import { go, settled } from "./page.js";

const frames = 300;
const pixelsPerFrame = 60;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const kinds = {
  tasks: {
    sizes: [500, 10_000],
    scroller: ["region", "Task list"],
    async make(admin, bot, count) {
      const create = (n) => `t${n}: createTask(input: {botId: "${bot.id}", title: "Task ${n}"}) { __typename }`;
      for (let made = 0; made < count; made += 100) await admin.call(`mutation { ${times(100, create)} }`);
      return `/tasks?tab=upcoming&bot=${bot.id}`;
    },
  },
  messages: {
    sizes: [500, 10_000],
    scroller: ["log", "Channel"],
    upwards: true,
    async make(admin, bot, count) {
      const task = await admin.newTask(bot, { title: "Talk", start: true });
      const say = (n) =>
        n % 2 ? { kind: "LOG", body: `line ${n}` } : { body: `Message **${n}**, with \`code\`:\n\n- one\n- two` };
      for (let made = 0; made < count; made += 500) await bot.say(task, times(500, say));
      return `/tasks/${task.id}?view=channel`;
    },
  },
  "diff lines": {
    sizes: [1000, 20_000],
    scroller: ["region", "Changes"],
    async make(admin, bot, count) {
      const task = await admin.newTask(bot, { title: "Edit", start: true });
      await bot.steps(task, [{ title: "Edit" }]); // The first report is the claim.
      const hunk = (n) =>
        `@@ -${n * 9 + 1},3 +${n * 9 + 1},3 @@\n // Step ${n}\n-const a${n} = f(${n}, "old");\n+const a${n} = f(${n}, "new");\n done();\n`;
      await bot.changed(
        task,
        `diff --git a/a.js b/a.js\nindex 1111111..2222222 100644\n--- a/a.js\n+++ b/a.js\n${times(count / 4, hunk).join("")}`,
      );
      return `/sessions/${task.sessionId}`;
    },
  },
};

/** Scrolls to the far end until no more is loaded, and then to the middle. */
async function loadAll(page, scroller, upwards) {
  for (let height = -1, same = 0; same < 3; ) {
    const now = await scroller.evaluate((box, up) => {
      box.scrollTop = up ? 0 : box.scrollHeight;
      return box.scrollHeight;
    }, upwards);
    await settled(page);
    [height, same] = [now, now === height ? same + 1 : 0];
  }
  await scroller.evaluate(
    (box, distance) => box.scrollTo(0, (box.scrollHeight - distance) / 2),
    frames * pixelsPerFrame,
  );
  await settled(page);
}

async function measure(page, scroller) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpu = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const before = await cpu();
  const { gaps, height } = await scroller.evaluate(
    async (box, [count, step]) => {
      const gaps = [];
      for (let last = await new Promise(requestAnimationFrame); gaps.length < count; ) {
        box.scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return { gaps: gaps.sort((a, b) => a - b), height: box.scrollHeight };
    },
    [frames, pixelsPerFrame],
  );
  return {
    cpu: (((await cpu()) - before) * 1000) / frames,
    p95: gaps[frames * 0.95],
    late: gaps.filter((gap) => gap > 25).length,
    height,
  };
}

test("scrolling", async (t) => {
  const admin = newWorkspace();
  for (const [
    name,
    {
      sizes,
      scroller: [role, label],
      upwards,
      make,
    },
  ] of Object.entries(kinds)) {
    let small;
    for (const size of sizes) {
      const path = await make(admin, await admin.newBot(`${name} ${size}`), size);
      const page = await visit(t, await admin.signInLink());
      await go(page, path);
      const scroller = page.getByRole(role, { name: label, exact: true });
      await loadAll(page, scroller, upwards);
      const { cpu, p95, late, height } = await measure(page, scroller);
      small ??= cpu;
      t.diagnostic(
        `${size} ${name}, ${height} px: ${cpu.toFixed(1)} ms of CPU a frame (ratio ${(cpu / small).toFixed(2)}), p95 frame ${p95.toFixed(0)} ms, ${late} of ${frames} late`,
      );
      await page.close();
    }
  }
});
