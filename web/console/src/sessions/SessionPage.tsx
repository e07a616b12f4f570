import type { ReactNode } from "react";

export default function SessionPage(_: { sessionId: string }): ReactNode {
  return null;
}
