// Runs the real errand program: one server, and runners as they are asked for.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const binary = process.env.ERRAND_TEST_BINARY;
const scratch = mkdtempSync(join(tmpdir(), "errand-console-"));
chmodSync(scratch, 0o711); // Under root, PostgreSQL runs as another user.
const env = {
  PATH: process.env.PATH,
  HOME: scratch,
  ERRAND_DATA_DIR: join(scratch, "server"),
  DATABASE_URL: process.env.ERRAND_TEST_DATABASE_URL,
};
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill();
});

/** Starts the program, and returns it with the first match of a pattern in its output. */
async function start(args, pattern, more = {}) {
  const child = spawn(binary, args, { env: { ...env, ...more } });
  children.add(child);
  let output = "";
  const match = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output = output.slice(-10_000) + chunk;
        if (pattern.test(output)) resolve(output.match(pattern)[0]);
      });
    }
    child.on("exit", () => {
      children.delete(child);
      reject(new Error(`errand ${args[0]} ended:\n${output}`));
    });
  });
  return { child, match };
}

async function stop(child, signal = "SIGTERM") {
  if (!children.has(child)) return;
  child.kill(signal);
  await once(child, "exit");
}

const up = (listen, flags = []) => start(["up", "--listen", listen, ...flags], /http:\S+#code=\S+(?=\s)/);
let server = await up("127.0.0.1:0");

/** The link that `errand up` printed, for the first workspace. */
export const firstLink = server.match;
export const { origin, host } = new URL(firstLink);

/** Kills the server, and starts it again, with any flags, once `meanwhile` has run. */
export async function restart(meanwhile, flags) {
  await stop(server.child, "SIGKILL");
  try {
    await meanwhile?.();
  } finally {
    server = await up(host, flags);
  }
}

/** Creates a workspace, and returns its admin's token. */
export function createWorkspace(slug) {
  const args = [
    "admin",
    "create-workspace",
    slug,
    "admin@example.com",
    "--workspace-name",
    "Acme",
    "--admin-name",
    "Admin",
  ];
  return JSON.parse(execFileSync(binary, [...args, "--json"], { env })).token;
}

/**
 * Starts a runner of agent.sh on a new project named "web", which `prepare` may fill first. It returns the project's
 * folder, and a function that stops the runner.
 */
export async function startRunner(botToken, { prepare, flags: more = [] } = {}) {
  const home = mkdtempSync(join(scratch, "runner-"));
  const project = join(home, "web");
  mkdirSync(project);
  prepare?.(project);
  const flags = ["--data-dir", join(home, "data"), "--runner-name", "laptop", "--project", project];
  const agent = ["--agent", "command", "--", "sh", new URL("agent.sh", import.meta.url).pathname];
  const { child } = await start(["runner", ...flags, ...more, ...agent], /\n/, {
    ERRAND_URL: origin,
    ERRAND_TOKEN: botToken,
  });
  return { project, stop: () => stop(child) };
}

export async function stopAll() {
  for (const child of [...children].reverse()) await stop(child);
  rmSync(scratch, { recursive: true, force: true });
}
