import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

type Name = "tab" | "bot" | "search";

export interface Address {
  get: (name: Name) => string | undefined;
  /** The query string, with its question mark, or nothing. */
  query: string;
  /** Returns this page's URL with one parameter changed. */
  with: (name: Name, value: string) => string;
  /** Changes one parameter, without a new entry in the history. */
  set: (name: Name, value: string) => void;
}

/** The list's tab and filters, which live in the URL. */
export function useAddress(): Address {
  const [path, go] = useLocation();
  const query = useSearch(); // The router's own is decoded once already, which would garble a search for "%41".
  function changed(name: Name, value: string): string {
    const params = new URLSearchParams(query);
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
