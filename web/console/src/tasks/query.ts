import { filterNames } from "./filters";

/** Returns the list's own part of a query string, with its question mark, or nothing. The rest is the open task's. */
export function listQuery(params: URLSearchParams): string {
  const own = new URLSearchParams(
    [...params].filter(([name]) => ["tab", "bot", "search", ...filterNames].includes(name)),
  );
  return own.size > 0 ? `?${own}` : "";
}
