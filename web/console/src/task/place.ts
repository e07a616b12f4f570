import { useAddress } from "../ui/address";

export type View = "overview" | "channel" | "executions";

interface Place {
  view: View;
  /** The execution that was chosen. Without one, the panel follows the latest. */
  executionId: string | null;
}

/**
 * Returns the panel's location from the URL, and a function that builds other locations while keeping the list's own
 * parameters.
 */
export function usePlace(): Place & { linkTo: (place: Partial<Place>) => string } {
  const { params, to } = useAddress();
  const view = params.get("view");
  const here: Place = {
    view: view === "channel" || view === "executions" ? view : "overview",
    executionId: params.get("execution"),
  };
  function linkTo(place: Partial<Place>): string {
    const { view, executionId } = { ...here, ...place };
    return to({ view: view === "overview" ? null : view, execution: executionId });
  }
  return { ...here, linkTo };
}
