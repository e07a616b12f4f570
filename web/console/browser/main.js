// Runs the test files here, or those that are named, in one process. The Go test in e2e/browser starts it.
import { readdirSync } from "node:fs";

const named = process.env.ERRAND_TEST_FILES?.split(",");
const files = named ?? readdirSync(new URL(".", import.meta.url)).filter((name) => name.endsWith(".test.js"));
await Promise.all(files.map((name) => import(`./${name}`)));
