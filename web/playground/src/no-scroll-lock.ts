import type { ReactNode } from "react";

/**
 * Replaces react-remove-scroll in the build. GraphiQL's dialogs and menus use it to stop the page from scrolling, by
 * an inline style sheet that the CSP forbids. This page never scrolls.
 */
export function RemoveScroll({ children }: { children: ReactNode }): ReactNode {
  return children;
}
