import type { TabsState } from "@graphiql/react";
import type { Storage } from "@graphiql/toolkit";
import { forget } from "./remembered";
import { readJSON } from "./store";

const prefix = "graphiql:";
const tabsKey = `${prefix}tabState`;
const keysWithHeaders = [tabsKey, `${prefix}queries`, `${prefix}favorites`];
const panes = ["query", "variables", "headers"] as const;

/**
 * Where GraphiQL keeps its tabs, history and settings: localStorage, with two changes.
 *
 * The active tab's panes are read from the saved tabs. GraphiQL would save them apart, and open a stray tab whenever
 * the two copies differ, as they do before the first edit and between two windows.
 *
 * Headers are saved, so that a bot's tab stays one, but the tokens typed into them are not.
 */
export const editorStorage: Storage = {
  getItem(key) {
    const pane = paneOf(key);
    if (!pane) return localStorage.getItem(key);
    const saved = readJSON<Partial<TabsState>>(tabsKey);
    return saved?.tabs?.[saved.activeTabIndex ?? 0]?.[pane] ?? null;
  },
  setItem(key, value) {
    if (!paneOf(key)) localStorage.setItem(key, keysWithHeaders.includes(key) ? withoutTokens(value) : value);
  },
  removeItem: (key) => localStorage.removeItem(key),
  clear() {
    forget();
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(prefix)) localStorage.removeItem(key);
    }
  },
  get length() {
    return localStorage.length;
  },
};

function paneOf(key: string) {
  return panes.find((pane) => key === prefix + pane);
}

function withoutTokens(json: string): string {
  return JSON.stringify(JSON.parse(json), (key, value: unknown) =>
    key === "headers" && typeof value === "string"
      ? value.replace(/("authorization"\s*:\s*")(?!Bearer \{\{\w+\}\}")[^"\n]+/gi, "$1Bearer PASTE_THE_TOKEN_AGAIN")
      : value,
  );
}
