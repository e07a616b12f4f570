import { pause } from "../api/feed";

// The palette offers the page's own buttons, so it has every action that the page has, under the same rights and with
// the same confirmations.

export interface Control {
  name: string;
  /** The name of the row or the part of the page that it acts on. */
  subject: string;
  element: HTMLElement;
}

const nameOf = (element: Element): string => (element.ariaLabel ?? element.textContent ?? "").trim();

/** Returns the buttons that can be used now. A question's are left out, because it must be read before it is answered. */
export function controlsOnPage(): Control[] {
  const all = document.querySelectorAll<HTMLElement>("main :is(button, a[data-button], nav a, [role=switch])");
  return [...all].flatMap((element) => {
    const isUsable = element.checkVisibility({ visibilityProperty: true }) && !element.matches(":disabled");
    const name = nameOf(element) || nameOf(element.closest("label") ?? element);
    if (!isUsable || !name || element.closest("[data-question]")) return [];
    const part = element.parentElement?.closest("article[aria-label], section[aria-label]");
    return [{ name, subject: part?.ariaLabel ?? "", element }];
  });
}

/** Presses a control, unless it has gone or now does something else. It returns whether it did. */
export function press({ name, element }: Control): boolean {
  const isSame = controlsOnPage().some((now) => now.element === element && now.name === name);
  if (isSame) element.click();
  return isSame;
}

/** Presses the button with a name once the page that is loading has it. */
export async function pressOnceShown(name: string): Promise<void> {
  const [path, until] = [location.pathname, Date.now() + 10_000];
  while (location.pathname === path && Date.now() < until) {
    await pause(50);
    const control = controlsOnPage().find((each) => each.name === name);
    if (control && press(control)) return;
  }
}
