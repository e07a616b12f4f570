import { createContext, use } from "react";
import type { StartQuery } from "../api/generated";

type Viewer = StartQuery["viewer"];

export const ViewerContext = createContext<Viewer | null>(null);

/** Returns who is signed in. The server enforces the rights; these only hide what it would refuse. */
export function useViewer(): Viewer & { canAct: boolean; isAdmin: boolean } {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("nobody is signed in");
  return { ...viewer, canAct: viewer.role !== "VIEWER", isAdmin: viewer.role === "ADMIN" };
}
