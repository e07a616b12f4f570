// Plays a runner through the API, so that a test decides what each check finds.

export const failure = [
  ...Array.from({ length: 30 }, (_, index) => `ok ${index + 1} - cart adds item ${index + 1}`),
  "\u001b[31mnot ok 31 - cart applies the discount\u001b[0m",
  "  expected: 90",
  "  actual: 100",
  "  at test/cart.test.js:48",
  "# 30 passed, 1 failed",
].join("\n");

export const passes = { status: "PASSED", output: "All good." };
export const fails = { status: "FAILED", output: failure };

const patchOf = (path, added) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1,${added} @@\n-old\n${"+new\n".repeat(added)}`;

/** Creates a bot with a runner that offers the project "shop", whose checks are "test" and "lint". */
export async function newRunner(admin, name) {
  const bot = await admin.newBot(name);
  const folders = [{ project: "shop", key: `${name}-folder`, checks: ["test", "lint"] }];
  const announced = { key: `${name}-key-0123456789`, name: "laptop", agent: "command", projects: ["shop"], folders };

  const announce = async () => (await bot.mutate("announceRunner", announced, "runner { id }")).runner.id;
  await announce();

  /** Claims a task's current execution. */
  async function claim(task) {
    const current = await admin.call("query ($id: ID!) { task(id: $id) { currentExecution { id } } }", { id: task.id });
    const executionId = current.currentExecution.id;
    const input = { executionId, runnerId: await announce(), worktreeProjects: ["shop"] };
    const { checkKey } = await bot.mutate("claimExecution", input, "checkKey");
    return { executionId, key: checkKey };
  }

  /** Reports the state of checks, which are given by name. */
  function report(run, byName, more) {
    const checks = Object.entries(byName).map(([name, check]) => ({ name, command: `npm run ${name}`, ...check }));
    return bot.mutate("reportChecks", { ...run, checks, ...more });
  }

  return {
    ...bot,
    announce,
    claim,
    report,
    start: (title, more) => admin.newTask(bot, { title, project: "shop", worktree: true, start: true, ...more }),
    /** Does a task's current execution to its end, claiming it unless that is done. A cost of null is not reported. */
    async work(
      task,
      checks,
      { claimed, summary = "Done.", costUsd = 0.25, path = "src/cart.js", added = 3, ...more } = {},
    ) {
      const run = claimed ?? (await claim(task));
      await bot.mutate("reportSession", { executionId: run.executionId, branch: `errand/${task.id.slice(-8)}` });
      await bot.spend(run, { inputTokens: 9000, outputTokens: 1000, costUsd });
      await bot.changed(run, patchOf(path, added));
      if (checks) await report(run, checks, more);
      await bot.finish(run, { summary });
      return run;
    },
  };
}
