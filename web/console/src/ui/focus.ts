/** A ref for a part of a page. That part takes the focus when a focused control inside it is removed. */
export function keepFocus(part: HTMLElement | null): (() => void) | undefined {
  if (!part) return undefined;
  let last: Element | undefined;
  const note = ({ target }: FocusEvent): void => {
    // A dialog or a menu only borrows the focus from the control that opened it.
    if (!(target instanceof Element) || target.closest("[data-base-ui-portal]")) return;
    last = part.contains(target) ? target : undefined;
  };
  const removals = new MutationObserver(() => {
    if (!last || last.isConnected || document.activeElement !== document.body) return;
    part.tabIndex = -1;
    part.addEventListener("blur", () => part.removeAttribute("tabindex"), { once: true });
    part.focus({ preventScroll: true });
  });
  removals.observe(document.body, { childList: true, subtree: true });
  document.addEventListener("focusin", note);
  return () => {
    removals.disconnect();
    document.removeEventListener("focusin", note);
  };
}

const results = "main [data-task], main [data-results] a";

/** Moves the focus along the page's list, starting at its first result. */
export function stepThroughResults(by: number): void {
  const all = [...document.querySelectorAll<HTMLElement>(results)];
  const at = all.indexOf(document.activeElement as HTMLElement);
  all[at < 0 ? 0 : at + by]?.focus();
}

/** Focuses the first result once the list has loaded, unless the person has done something else meanwhile. */
export async function focusFirstResult(): Promise<void> {
  const from = document.activeElement;
  const wait = new AbortController();
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => wait.abort(), { capture: true, signal: wait.signal });
  }
  do {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  } while (!wait.signal.aborted && document.querySelector("main [aria-busy=true]"));
  if (!wait.signal.aborted && document.activeElement === from) document.querySelector<HTMLElement>(results)?.focus();
  wait.abort();
}

/** Scrolls all of an element into view once it has grown. A virtual list takes a frame to make room for that. */
export function reveal(element: Element | null): void {
  requestAnimationFrame(() => requestAnimationFrame(() => element?.scrollIntoView({ block: "nearest" })));
}
