import { useEffect, useEffectEvent } from "react";

const chordWithin = 1000;
let leaderAt = 0;
let afterLeader = false;

function isFree(event: KeyboardEvent): boolean {
  const busy = "input:not([type=radio], [type=checkbox]), textarea, select, [role=dialog], [role=menu]";
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !modified && !event.defaultPrevented && !(event.target instanceof Element && event.target.closest(busy));
}

addEventListener("keydown", (event) => {
  afterLeader = event.timeStamp - leaderAt < chordWithin && leaderAt > 0;
  leaderAt = event.key === "g" && isFree(event) ? event.timeStamp : 0;
});

/** Binds keys, such as "c", "Escape" or "g i", except while a person types or a dialog has the focus. */
export function useHotkeys(bindings: Record<string, (() => unknown) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const act = bindings[afterLeader ? `g ${event.key}` : event.key];
    if (!act || !isFree(event)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
