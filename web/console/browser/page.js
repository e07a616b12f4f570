import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const screens = { phone: { width: 390, height: 844 }, desktop: { width: 1440, height: 900 } };

const traffic = new WeakMap();

export function launch() {
  return chromium.launch({
    executablePath: process.env.ERRAND_TEST_CHROMIUM,
    // No name resolves, so the browser is offline but for the server.
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * Opens a fresh browser profile. Its faults are each request to another origin, each violation of the content security
 * policy, each uncaught error, and each alert, which is what the tests' planted scripts would call.
 */
export async function openProfile(browser, origin, { otherOrigin, ...options } = {}) {
  const context = await browser.newContext({ baseURL: origin, viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(60_000);
  const faults = [];
  const checkOrigin = (url) => {
    if (![origin, otherOrigin].includes(new URL(url.replace(/^ws/, "http")).origin)) faults.push(`request to ${url}`);
  };
  context.on("request", (request) => checkOrigin(request.url()));
  context.on("page", (page) => page.on("websocket", (socket) => checkOrigin(socket.url())));
  const requests = new Set();
  traffic.set(context, { requests });
  context.on("request", (request) => (request.isNavigationRequest() ? requests.clear() : requests.add(request)));
  for (const end of ["requestfinished", "requestfailed"]) context.on(end, (request) => requests.delete(request));
  context.on("weberror", (event) => faults.push(event.error().stack));
  context.on("dialog", (dialog) => {
    faults.push(`a ${dialog.type()} said ${dialog.message()}`);
    return dialog.dismiss();
  });
  await context.exposeFunction("reportFault", (fault) => faults.push(fault));
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => {
      window.reportFault(`${event.violatedDirective} blocked ${event.blockedURI}`);
    });
  });
  return { context, faults };
}

/** Opens a sign-in link, and waits for the console. */
export async function signIn(page, link) {
  await page.goto(link);
  await page.getByRole("navigation", { name: "Main" }).waitFor();
}

/** Goes to a page of the console as a click on a link would, without loading it anew. */
export function go(page, path) {
  return page.evaluate((to) => history.pushState(null, "", to), path);
}

/** Fails if axe finds a serious or critical fault on the page as it stands. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
  assert.deepEqual(serious, [], page.url());
}

/** Waits until the page has what it asked the server for, and has drawn it. */
export async function settled(page) {
  const { requests } = traffic.get(page.context());
  for (let quiet = 0; quiet < 2; ) {
    const busy = await page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return !document.querySelector("main") || document.querySelector("[aria-busy=true]") !== null;
    });
    quiet = busy || requests.size > 0 ? 0 : quiet + 1;
  }
}

/** Returns the names of the mutations that a page sends while a function runs, and until the page is at rest. */
export async function mutationsDuring(page, act) {
  const names = [];
  const note = (request) =>
    names.push(
      ...(request
        .postData()
        ?.match(/"query":"mutation (\w+)/)
        ?.slice(1) ?? []),
    );
  page.on("request", note);
  await act();
  await settled(page);
  page.off("request", note);
  return names;
}

/**
 * Calls `inspect` on a phone and then on a desktop, or in the given sizes, and fails if the page scrolls
 * sideways. With ERRAND_TEST_SCREENSHOTS it also saves what it sees, in both themes.
 */
export async function inEachLook(page, name, inspect, sizes = Object.values(screens)) {
  const folder = process.env.ERRAND_TEST_SCREENSHOTS;
  for (const { width, height } of sizes) {
    await page.setViewportSize({ width, height });
    await settled(page);
    await inspect?.();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, "it scrolls sideways");
    for (const colorScheme of folder ? ["dark", "light"] : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png` });
    }
  }
}
