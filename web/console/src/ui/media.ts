import { useMemo, useSyncExternalStore } from "react";

/** Returns whether a media query matches, and renders again when that changes. */
export function useMedia(query: string): boolean {
  const { subscribe, matches } = useMemo(() => {
    const media = matchMedia(query);
    function subscribe(changed: () => void): () => void {
      media.addEventListener("change", changed);
      return () => media.removeEventListener("change", changed);
    }
    return { subscribe, matches: () => media.matches };
  }, [query]);
  return useSyncExternalStore(subscribe, matches);
}
