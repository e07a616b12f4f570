import type { ReactNode } from "react";

export function TextDiff(_: { patch: string }): ReactNode {
  return null;
}
