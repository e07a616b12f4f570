import type { ReactNode } from "react";

export default function SessionsPage(_: object): ReactNode {
  return null;
}
