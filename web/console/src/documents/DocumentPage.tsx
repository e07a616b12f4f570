import type { ReactNode } from "react";

export default function DocumentPage(_: { documentId: string }): ReactNode {
  return null;
}
