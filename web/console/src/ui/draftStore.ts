import { newKey } from "../api/action";

// Where drafts are kept. Each belongs to one tab, which finds it again after a reload. No other tab sees it until that
// tab has closed, and then the next one that opens the same form takes it over.

export interface Stored<Value> {
  value: Value;
  key: string;
}

export interface DraftStore {
  read: <Value>(place: string) => Stored<Value> | null;
  write: (place: string, stored: Stored<unknown>) => void;
  /** Removes a draft if it still has this key. */
  remove: (place: string, key: string) => void;
}

const draftPrefix = "errand draft ";
const tabPrefix = "errand tab ";
/** A tab that crashed counts as closed after this long. The timers of a hidden tab run once a minute. */
const silentFor = 3 * 60_000;
/** A draft named "x's y" only makes sense with the draft "x", so the two change tabs together. */
const possessive = "'s ";

const isOpen = (id: string): boolean => Date.now() - Number(localStorage.getItem(tabPrefix + id)) < silentFor;

interface Entry {
  item: string;
  place: string;
  owner: string;
}

function entries(): Entry[] {
  return Object.keys(localStorage).flatMap((item) => {
    const [place = "", owner = ""] = item.slice(draftPrefix.length).split("\n");
    return item.startsWith(draftPrefix) ? [{ item, place, owner }] : [];
  });
}

function setItem(item: string, value: string | null): void {
  try {
    if (value !== null) localStorage.setItem(item, value);
  } catch {
    // If storage is full, the value lasts only until the page is closed.
  }
}

function parse<Value>(item: string): Stored<Value> | null {
  try {
    return JSON.parse(localStorage.getItem(item) ?? "null");
  } catch {
    return null;
  }
}

/** Returns this tab's id. A duplicated tab starts with its original's, so it takes a new one, and copies of the drafts. */
function identify(): string {
  const inherited = sessionStorage.getItem(tabPrefix);
  const id = inherited && !isOpen(inherited) ? inherited : newKey();
  for (const { item, place, owner } of entries()) {
    if (owner === inherited && id !== inherited) setItem(`${draftPrefix}${place}\n${id}`, localStorage.getItem(item));
  }
  sessionStorage.setItem(tabPrefix, id);
  return id;
}

const tab = identify();
const itemOf = (place: string): string => `${draftPrefix}${place}\n${tab}`;

/** Only a tab that has drafts says that it is open, so that nothing is left behind by one that had none. */
function markOpen(): void {
  if (entries().some(({ owner }) => owner === tab)) setItem(tabPrefix + tab, `${Date.now()}`);
}
markOpen();
setInterval(markOpen, 20_000);
addEventListener("pageshow", markOpen);
addEventListener("pagehide", () => localStorage.removeItem(tabPrefix + tab));

function takeOverIfLeft(place: string): void {
  if (place.includes(possessive) || localStorage.getItem(itemOf(place)) !== null) return;
  const family = entries().filter((each) => each.place === place || each.place.startsWith(place + possessive));
  const left = family.find((each) => each.place === place && !isOpen(each.owner));
  if (!left) return;
  for (const each of family) if (each.owner === tab) localStorage.removeItem(each.item);
  for (const each of family.filter(({ owner }) => owner === left.owner)) {
    const value = localStorage.getItem(each.item);
    localStorage.removeItem(each.item);
    setItem(itemOf(each.place), value);
  }
  markOpen();
}

export const browserStore: DraftStore = {
  read(place) {
    takeOverIfLeft(place);
    return parse(itemOf(place));
  },
  write(place, stored) {
    setItem(itemOf(place), JSON.stringify(stored));
    setItem(tabPrefix + tab, `${Date.now()}`);
  },
  remove(place, key) {
    // A copy in another tab that still has this key is the same text, and has been sent too.
    for (const { item } of entries().filter((each) => each.place === place)) {
      if (parse(item)?.key === key) localStorage.removeItem(item);
    }
  },
};

/** Returns the places of the stored drafts that begin with a text, whichever tab has them. */
export function placesUnder(start: string): string[] {
  return [...new Set(entries().map(({ place }) => place))].filter((place) => place.startsWith(start));
}

const kept = new Map<string, Stored<unknown>>();

/** For what must not or cannot be stored, such as secrets and files. It lasts until the page is reloaded. */
export const memoryStore: DraftStore = {
  read: <Value>(place: string) => (kept.get(place) as Stored<Value> | undefined) ?? null,
  write: (place, stored) => void kept.set(place, stored),
  remove: (place, key) => void (kept.get(place)?.key === key && kept.delete(place)),
};

/** For a form with a secret in it. The whole draft is kept in memory, and what `scrub` leaves of it survives a reload. */
export function withoutSecrets<Draft>(scrub: (draft: Draft) => Draft): DraftStore {
  return {
    read: (place) => memoryStore.read(place) ?? browserStore.read(place),
    write(place, stored) {
      memoryStore.write(place, stored);
      browserStore.write(place, { ...stored, value: scrub(stored.value as Draft) });
    },
    remove(place, key) {
      for (const store of [memoryStore, browserStore]) store.remove(place, key);
    },
  };
}
