import { useEffect, useState } from "react";
import { useViewer } from "../account/viewer";
import { newKey } from "../api/action";
import type { DraftStore, Stored } from "./draftStore";
import { browserStore, placesUnder } from "./draftStore";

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

/** Keeps what a person types in this tab, so that no failed request, reload or other tab loses it. */
export function useDraft<Value>(name: string, initial: Value, store: DraftStore = browserStore): Draft<Value> {
  const place = `${useViewer().actor.id} ${name}`;
  const [state, setState] = useState(() => open<Value>(store, place));
  if (state.place !== place) setState(open(store, place));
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
      store.write(place, stored);
    },
    clear() {
      store.remove(place, key);
      for (const forget of boxes) forget(key);
    },
  };
}

export interface Drafts<Value> {
  /** Each draft by its name, with an idempotency key as in Draft. */
  all: Record<string, Stored<Value>>;
  /** Without a key, the draft gets a new one. */
  set: (name: string, value: Value, key?: string) => void;
  /** Clears a draft, unless it has been edited since it had this key. */
  clear: (name: string, key: string) => void;
}

/** Keeps any number of drafts of one kind. */
export function useDrafts<Value>(kind: string): Drafts<Value> {
  const place = `${useViewer().actor.id} ${kind} `;
  const [state, setState] = useState(() => openAll<Value>(place));
  if (state.place !== place) setState(openAll(place));
  return {
    all: state.all,
    set(name, value, key = newKey()) {
      setState((now) => ({ ...now, all: { ...now.all, [name]: { value, key } } }));
      browserStore.write(place + name, { value, key });
    },
    clear(name, key) {
      browserStore.remove(place + name, key);
      setState((now) => {
        const { [name]: cleared, ...all } = now.all;
        return cleared?.key === key ? { ...now, all } : now;
      });
    },
  };
}

function openAll<Value>(place: string): { place: string; all: Drafts<Value>["all"] } {
  const entries = placesUnder(place).flatMap((name) => {
    const stored = browserStore.read<Value>(name);
    return stored ? [[name.slice(place.length), stored] as const] : [];
  });
  return { place, all: Object.fromEntries(entries) };
}

function open<Value>(store: DraftStore, place: string): State<Value> {
  return { place, stored: store.read(place), blankKey: newKey() };
}
