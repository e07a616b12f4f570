// The Go tests in e2e/browser start a server and run each *.test.js here against it.
import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const { ERRAND_URL: origin, ERRAND_TOKEN: adminToken } = process.env;
const apiOrigin = process.env.ERRAND_TEST_API_URL;

const browser = await chromium.launch({
  executablePath: process.env.ERRAND_TEST_CHROMIUM,
  // No name resolves, so the browser is offline but for the server.
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

/** Calls the API from outside the browser, and returns the whole response. */
export async function api(query, variables = {}, token = adminToken) {
  const response = await fetch(`${apiOrigin}/graphql`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
    body: JSON.stringify({ query, variables }),
  });
  return response.json();
}

/** Returns the path and fragment of a new sign-in link for the admin. */
export async function signInLink() {
  const { data } = await api("mutation { createSignInLink { url } }");
  const { pathname, hash } = new URL(data.createSignInLink.url);
  return `${pathname}?next=/playground${hash}`;
}

/**
 * Opens a path in a fresh browser profile. The test fails if any of its pages asks another origin for anything,
 * violates the content security policy, or throws.
 */
export async function visit(t, path) {
  const context = await browser.newContext({ baseURL: origin, ignoreHTTPSErrors: true });
  const faults = [];
  const checkOrigin = (url) => {
    if (new URL(url.replace(/^ws/, "http")).origin !== origin) faults.push(`request to ${url}`);
  };
  context.on("request", (request) => checkOrigin(request.url()));
  context.on("page", (page) => page.on("websocket", (socket) => checkOrigin(socket.url())));
  context.on("weberror", (event) => faults.push(event.error().stack));
  await context.exposeFunction("reportFault", (fault) => faults.push(fault));
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => {
      window.reportFault(`${event.violatedDirective} blocked ${event.blockedURI}`);
    });
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return openWindow(context, path);
}

/** Opens another page in the same profile, and waits for its editors. */
export async function openWindow(context, path) {
  const page = await context.newPage();
  await page.goto(path);
  await editorsOf(page);
  return page;
}

/** Waits for the editors: the query, the variables, the headers and the response. */
export function editorsOf(page) {
  return page.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
}

/** Waits until the top bar says this about who is signed in. */
export function expectAccount(page, text) {
  return page.getByRole("status", { name: "Account" }).getByText(text).waitFor();
}

/** Switches to a tab, unless it is open: a click on that one would undo the edits of the last 100 ms. */
export async function openTab(page, name) {
  const tab = page.getByRole("tab").filter({ hasText: name });
  if ((await tab.getAttribute("aria-selected")) !== "true") await tab.getByRole("button", { name }).click();
}

/** Replaces the text of the tab's Headers pane. */
export async function setHeaders(page, headers) {
  await page.getByRole("button", { name: "Headers" }).click();
  await page.locator(".graphiql-editor-tool .CodeMirror:visible").click();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(JSON.stringify(headers));
}

/** Presses the run button. */
export function start(page) {
  return page.getByRole("button", { name: /^Execute query/ }).click();
}

/** Runs a tab, and returns the result that the page shows. */
export async function run(page, name) {
  await openTab(page, name);
  await start(page);
  const response = page.locator(".result-window .CodeMirror");
  await response.getByText("{").first().waitFor();
  return JSON.parse(await response.evaluate((element) => element.CodeMirror.getValue()));
}

/** Runs a tab that must succeed, and returns its data. */
export async function dataOf(page, name) {
  const { data, errors } = await run(page, name);
  assert.equal(errors, undefined, `${name}: ${JSON.stringify(errors)}`);
  return data;
}

/** Waits until the list of a subscription's results holds this text. */
export function expectInFeed(page, text) {
  return page.getByRole("region", { name: "Subscription" }).getByText(text).first().waitFor();
}

/** Returns everything that the page keeps in the browser, as one text. */
export function stored(page) {
  return page.evaluate(() => Object.values(localStorage).join("\n"));
}

/** Waits until the page has saved this text in the browser, which GraphiQL does a moment after an edit. */
export async function expectStored(page, text) {
  while (!(await stored(page)).includes(text)) await page.evaluate(() => new Promise(requestAnimationFrame));
}
