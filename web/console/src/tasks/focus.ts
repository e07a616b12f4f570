/** How long after an action its control may still disappear, in milliseconds. */
const watchFor = 5000;

/**
 * Restores the focus if it falls to the body because an action removed its own control. The focus goes to the target,
 * or else to the panel, the list or the page. It stops watching once the person does something else.
 */
export function catchFocus(target?: () => HTMLElement | null | undefined): void {
  function look(): void {
    if (document.activeElement !== document.body) return;
    const home = target?.() ?? [...document.querySelectorAll<HTMLElement>("main, [data-holds-focus]")].at(-1);
    home?.focus({ preventScroll: true });
  }
  const changes = new MutationObserver(look);
  const watch = new AbortController();
  function end(): void {
    changes.disconnect();
    watch.abort();
  }
  changes.observe(document.body, { childList: true, subtree: true });
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, end, { signal: watch.signal });
  setTimeout(end, watchFor);
  look();
}
