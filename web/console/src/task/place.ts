import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

export type View = "overview" | "channel" | "executions";

interface Place {
  view: View;
  /** The execution that was chosen. Without one, the panel follows the latest. */
  executionId: string | null;
}

/** Returns where the panel is, by the URL, and a way to write other places that keeps the list's own parameters. */
export function usePlace(): Place & { linkTo: (place: Partial<Place>) => string } {
  const [path] = useLocation();
  const search = useSearch(); // The router's own is decoded once already.
  const given = new URLSearchParams(search);
  const view = given.get("view");
  const here: Place = {
    view: view === "channel" || view === "executions" ? view : "overview",
    executionId: given.get("execution"),
  };
  function linkTo(place: Partial<Place>): string {
    const { view, executionId } = { ...here, ...place };
    const params = new URLSearchParams(search);
    params.delete("view");
    params.delete("execution");
    if (view !== "overview") params.set("view", view);
    if (executionId) params.set("execution", executionId);
    return params.size > 0 ? `${path}?${params}` : path;
  }
  return { ...here, linkTo };
}
