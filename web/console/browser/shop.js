// A git repository with a check, and a real runner that works in it.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { script, until } from "./api.js";
import { startRunner } from "./server.js";

const prices = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, at) => `export const price${from + at} = ${from + at}00;`);

const files = {
  // The rate is on line 5, and the shipping on line 60 of 70.
  "cart.js": [
    ...prices(1, 4),
    "export const rate = 0.1;",
    ...prices(6, 59),
    "export const shipping = 500;",
    ...prices(61, 70),
    "",
  ].join("\n"),
  "limit.txt": "900\n",
  "check.sh": `shipping=$(sed -n 's/.*shipping = \\([0-9]*\\).*/\\1/p' cart.js)
[ "$shipping" -le "$(cat limit.txt)" ] || { echo "shipping of $shipping is over the limit"; exit 1; }
`,
  "errand.yaml": "checks:\n  test: sh check.sh\n",
};

/** Writes a prompt that gives a constant of cart.js a value. */
export const setting = (words, name, value) => script(words, `sed -i 's/ ${name} = .*/ ${name} = ${value};/' cart.js`);

export async function openShop(admin, name) {
  const bot = await admin.newBot(name);
  let folder;
  const identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH },
      encoding: "utf8",
    }).trim();
  function commit(changed) {
    for (const [path, text] of Object.entries(changed)) writeFileSync(join(folder, path), text);
    git("add", ".");
    git("commit", "-m", "Edit by hand");
  }
  function prepare(project) {
    folder = project;
    git("init", "-b", "main");
    commit(files);
  }
  const { stop } = await startRunner(bot.token, {
    prepare,
    flags: ["--poll-interval", "1s"],
  });

  /** Waits until a session has had a number of prompts, and is idle. */
  const idle = ({ sessionId }, prompts) =>
    until(async () => {
      const { subtasks, currentExecution } = await admin.call(
        "query ($id: ID!) { session(id: $id) { subtasks { totalCount } currentExecution { completedAt } } }",
        { id: sessionId },
      );
      return subtasks.totalCount === prompts && currentExecution.completedAt;
    });

  /** Runs a task whose two prompts change the rate and the shipping. */
  async function work(title, more) {
    const task = await admin.newTask(bot, {
      title,
      worktree: true,
      start: true,
      instructions: setting("Raise the tax rate", "rate", 0.25),
      initialPretasks: [setting("Charge more for shipping", "shipping", 800)],
      ...more,
    });
    await idle(task, 2);
    return task;
  }
  return { bot, git, commit, idle, work, stop };
}
