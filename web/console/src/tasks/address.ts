import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

type Name = "tab" | "bot" | "search";

export interface Address {
  get: (name: Name) => string | undefined;
  /** The list's part of the query string, with its question mark, or nothing. */
  query: string;
  /** Returns this page's URL with one parameter changed. */
  with: (name: Name, value: string) => string;
  /** Changes one parameter, without a new entry in the history. */
  set: (name: Name, value: string) => void;
}

/** The list's tab and filters, which live in the URL. */
export function useAddress(): Address {
  const [path, go] = useLocation();
  // The router's own is decoded once already, which would garble a search for "%41".
  const whole = new URLSearchParams(useSearch());
  const own = new URLSearchParams([...whole].filter(([name]) => ["tab", "bot", "search"].includes(name)));
  const query = own.size > 0 ? `?${own}` : "";
  function changed(name: Name, value: string): string {
    const params = new URLSearchParams(whole);
    if (value) params.set(name, value);
    else params.delete(name);
    return params.size > 0 ? `${path}?${params}` : path;
  }
  return {
    get: (name) => new URLSearchParams(query).get(name) || undefined,
    query,
    with: changed,
    set: (name, value) => go(changed(name, value), { replace: true }),
  };
}
