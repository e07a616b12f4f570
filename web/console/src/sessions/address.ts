import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

export type Changes = Record<string, string | number | string[] | null>;

export interface Address {
  params: URLSearchParams;
  /** Returns the page's URL with some parameters changed. Null or "" removes one. */
  to: (changes: Changes) => string;
  replace: (changes: Changes) => void;
}

/** Returns the URL's parameters. They are read raw, since wouter's useSearchParams would decode a % twice. */
export function useAddress(): Address {
  const [path, navigate] = useLocation();
  const search = useSearch();
  function to(changes: Changes): string {
    const params = new URLSearchParams(search);
    for (const [name, value] of Object.entries(changes)) {
      params.delete(name);
      for (const each of [value].flat()) if (each !== null && each !== "") params.append(name, String(each));
    }
    return params.size > 0 ? `${path}?${params}` : path;
  }
  return { params: new URLSearchParams(search), to, replace: (changes) => navigate(to(changes), { replace: true }) };
}

/** The parameters that select the full diff, a prompt's diff, or a step's. */
export function selecting(prompt: number | null = null, step: number | null = null): Changes {
  return { prompt, step, file: null, show: prompt === null ? "diff" : null };
}
