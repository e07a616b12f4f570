import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

export type Params = Record<string, string | number | string[] | null>;

interface Address {
  params: URLSearchParams;
  /** Returns the page's URL with some parameters changed. Null or "" removes one. */
  to: (changes: Params) => string;
  /** Changes some parameters, without a new entry in the history. */
  replace: (changes: Params) => void;
}

/** Returns the URL's parameters. They are read raw, since wouter's useSearchParams would decode a % twice. */
export function useAddress(): Address {
  const [path, navigate] = useLocation();
  const search = useSearch();
  function to(changes: Params): string {
    const params = new URLSearchParams(search);
    for (const [name, value] of Object.entries(changes)) {
      params.delete(name);
      for (const each of [value].flat()) if (each !== null && each !== "") params.append(name, String(each));
    }
    return params.size > 0 ? `${path}?${params}` : path;
  }
  return { params: new URLSearchParams(search), to, replace: (changes) => navigate(to(changes), { replace: true }) };
}
