import { useEffect, useState } from "react";
import { useViewer } from "../account/viewer";
import { newKey } from "../api/action";

const prefix = "errand draft ";

export interface Draft<Value> {
  value: Value;
  /**
   * An idempotency key for sending exactly this value. It survives a failure and a reload, and changes with each
   * edit.
   */
  key: string;
  /** Whether it has been edited since it was last cleared. */
  edited: boolean;
  set: (value: Value) => void;
  /** Clears the draft once it has been sent, unless more has been typed since this render. */
  clear: () => void;
}

interface Stored<Value> {
  value: Value;
  key: string;
}

interface State<Value> {
  place: string;
  stored: Stored<Value> | null;
  blankKey: string;
}

const keyOf = ({ stored, blankKey }: State<unknown>): string => stored?.key ?? blankKey;

/**
 * Listeners that get the key of each draft that is cleared. A box may have been closed and reopened while its draft
 * was being sent.
 */
const boxes = new Set<(key: string) => void>();

/** Keeps what a person types in their browser, so that neither a failed request nor a reload loses it. */
export function useDraft<Value>(name: string, initial: Value): Draft<Value> {
  const place = `${prefix}${useViewer().actor.id} ${name}`;
  const [state, setState] = useState(() => open<Value>(place));
  if (state.place !== place) setState(open(place));
  useEffect(() => {
    const forget = (key: string): void =>
      setState((now) => (keyOf(now) === key ? { ...now, stored: null, blankKey: newKey() } : now));
    boxes.add(forget);
    return () => void boxes.delete(forget);
  }, []);
  const key = keyOf(state);
  return {
    value: state.stored ? state.stored.value : initial,
    key,
    edited: state.stored !== null,
    set(value) {
      const stored = { value, key: newKey() };
      setState({ ...state, stored });
      try {
        localStorage.setItem(place, JSON.stringify(stored));
      } catch {
        // If storage is full, the value lasts only until the page is closed.
      }
    },
    clear() {
      if (read(place)?.key === key) localStorage.removeItem(place);
      for (const forget of boxes) forget(key);
    },
  };
}

function open<Value>(place: string): State<Value> {
  return { place, stored: read(place), blankKey: newKey() };
}

function read<Value>(place: string): Stored<Value> | null {
  try {
    return JSON.parse(localStorage.getItem(place) ?? "null");
  } catch {
    return null;
  }
}

/** Forgets every draft, for signing out. */
export function forgetDrafts(): void {
  for (const name of Object.keys(localStorage)) if (name.startsWith(prefix)) localStorage.removeItem(name);
}
