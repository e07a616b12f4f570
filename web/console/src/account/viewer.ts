import { createContext, use, useEffect, useRef } from "react";
import { readAllAgain } from "../api/feed";
import { ViewerDocument, type ViewerQuery } from "../api/generated";
import { useLive } from "../api/live";

export type Viewer = ViewerQuery["viewer"];

export const ViewerContext = createContext<Viewer | null>(null);

/** Returns who is signed in. The server enforces permissions; these flags only hide what it would refuse. */
export function useViewer(): Viewer & { canAct: boolean; isAdmin: boolean } {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("nobody is signed in");
  return { ...viewer, canAct: viewer.role !== "VIEWER", isAdmin: viewer.role === "ADMIN" };
}

/** Keeps the viewer fresh. No event says that a role has changed, or that another tab has signed in as someone else. */
export function useFreshViewer(first: Viewer): Viewer {
  const viewer = useLive(ViewerDocument, {}, { every: 10_000 }).data?.viewer ?? first;
  const isOther = viewer.actor.id !== first.actor.id || viewer.workspace.id !== first.workspace.id;
  useEffect(() => {
    if (isOther) location.reload();
  }, [isOther]);
  const role = useRef(first.role);
  useEffect(() => {
    if (role.current !== viewer.role) readAllAgain(); // What a task allows depends on the role.
    role.current = viewer.role;
  }, [viewer.role]);
  return isOther ? first : viewer;
}
