import { useSyncExternalStore } from "react";

/** A value that components and plain code can both read and watch. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  /** Calls the listener after every change, until the returned function is called. */
  watch(listener: () => void): () => void;
}

/** Returns a store that lasts as long as the page. */
export function memoryStore<T>(initial: T): Store<T> {
  let value = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Returns a store in localStorage, which all of the browser's windows share. Null means that nothing is stored. */
export function browserStore<T>(key: string): Store<T | null> {
  const store = memoryStore(readJSON<T>(key));
  addEventListener("storage", (event) => {
    if (event.key === key || event.key === null) store.set(readJSON<T>(key));
  });
  return {
    ...store,
    set(value) {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
      store.set(value);
    },
  };
}

/** Reads JSON from localStorage. What is missing or damaged gives null. */
export function readJSON<T>(key: string): T | null {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** Returns a store's value, and renders again when it changes. */
export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.watch, store.get);
}
