import { toast } from "./Toasts";

// A click must act on what the person saw. An action often removes its row or swaps its button, and other people's
// actions move lists too. So this drops the second click of a double click, and a click on a row that has only just
// come under a pointer that stood still. A control that is meant to be clicked in quick succession has data-repeats.

/** About how long a person needs to notice a change and not click, in milliseconds. */
const noticedIn = 500;

export function guardClicks(): void {
  let place = "";
  let row: Element | null = null;
  let [shiftedAt, scrolledAt] = [-Infinity, -Infinity];
  const placeOf = (event: MouseEvent): string => `${event.clientX} ${event.clientY}`;
  const closest = ({ target }: Event, selector: string): Element | null =>
    target instanceof Element ? target.closest(selector) : null;
  const options = { capture: true, passive: true };

  addEventListener("wheel", (event) => (scrolledAt = event.timeStamp), options);
  addEventListener(
    "pointermove",
    (event) => {
      if (placeOf(event) !== place) shiftedAt = -Infinity;
      place = placeOf(event);
    },
    options,
  );
  addEventListener(
    "pointerover",
    (event) => {
      const now = closest(event, "li");
      const stoodStill = placeOf(event) === place && event.timeStamp - scrolledAt > noticedIn;
      if (row && now && now !== row && stoodStill) shiftedAt = event.timeStamp;
      row = now;
    },
    options,
  );
  addEventListener(
    "click",
    (event) => {
      if (event.detail === 0 || closest(event, "[data-repeats]")) return; // A keyboard's click has no count.
      const hasShifted = event.timeStamp - shiftedAt < noticedIn && closest(event, "li button") !== null;
      if (event.detail === 1 && !hasShifted) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.detail === 1)
        toast("The list had just moved, so nothing was done. Check it, and click again.", "error");
    },
    { capture: true },
  );
}
