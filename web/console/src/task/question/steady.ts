import { type RefObject, useEffect, useEffectEvent, useRef, useState } from "react";

/** Longer than a double click, and than a person needs to notice a change and not click. */
const settlesIn = 600;

interface Position {
  onScreen: number;
  /**
   * The element's offset in its scroll container, and that container's length. A person's own scrolling changes
   * neither.
   */
  layout: string;
}

function positionOf(element: Element): Position {
  const onScreen = element.getBoundingClientRect().top;
  let [top, length] = [onScreen, 0];
  for (let parent = element.parentElement; parent; parent = parent.parentElement) {
    top += parent.scrollTop;
    length += parent.scrollHeight;
  }
  return { onScreen, layout: `${Math.round(top)} ${length}` };
}

interface Steady {
  steady: boolean;
  /** Measures again, for a click that comes right after a move. */
  check: () => boolean;
  /** Reports a move that would otherwise look like the person's own scrolling. */
  unsettle: () => void;
}

/** Returns whether an element has stayed in place for long enough that a click on it was intended. */
export function useSteady(element: RefObject<Element | null>): Steady {
  const [steady, setSteady] = useState(false);
  const last = useRef<Position>(undefined);
  const settling = useRef<number>(undefined);

  function unsettle(): void {
    setSteady(false);
    clearTimeout(settling.current);
    settling.current = setTimeout(() => {
      settling.current = undefined;
      setSteady(true);
    }, settlesIn);
  }

  function check(): boolean {
    if (!element.current) return false;
    const [before, now] = [last.current, positionOf(element.current)];
    last.current = now;
    if (!before || (Math.abs(now.onScreen - before.onScreen) > 4 && now.layout !== before.layout)) unsettle();
    return settling.current === undefined;
  }

  const look = useEffectEvent(check);
  useEffect(() => {
    look();
    const changes = new MutationObserver(() => look());
    changes.observe(document.body, { childList: true, subtree: true });
    const looking = setInterval(() => look(), 200); // A font or an image moves things too.
    return () => {
      changes.disconnect();
      clearInterval(looking);
    };
  }, []);
  return { steady, check, unsettle };
}
