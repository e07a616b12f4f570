import { useState } from "react";
import { useViewer } from "../account/viewer";
import { newKey } from "../api/action";

const prefix = "errand draft ";

export interface Draft<Value> {
  value: Value;
  /** An idempotency key for sending this very value. It stays through a failure and a reload, and changes with an edit. */
  key: string;
  /** Whether it has been edited since it was last cleared. */
  edited: boolean;
  set: (value: Value) => void;
  /** Forgets it once it has been sent, unless more has been typed since this render. */
  clear: () => void;
}

interface Stored<Value> {
  value: Value;
  key: string;
}

/** Keeps what a person types in their browser, so that neither a failed request nor a reload loses it. */
export function useDraft<Value>(name: string, initial: Value): Draft<Value> {
  const place = `${prefix}${useViewer().actor.id} ${name}`;
  const [state, setState] = useState(() => open<Value>(place));
  if (state.place !== place) setState(open(place));
  const key = state.stored?.key ?? state.blankKey;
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
        // With the storage full, it lasts as long as the page.
      }
    },
    clear() {
      if (read(place)?.key === key) localStorage.removeItem(place);
      setState((now) => (now.stored && now.stored.key !== key ? now : { place, stored: null, blankKey: newKey() }));
    },
  };
}

function open<Value>(place: string): { place: string; stored: Stored<Value> | null; blankKey: string } {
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
