import type { ReactNode } from "react";

export function DocumentEditor(_: { documentId: string }): ReactNode {
  return null;
}
