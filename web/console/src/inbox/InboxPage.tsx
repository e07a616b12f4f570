import type { ReactNode } from "react";

export default function InboxPage(_: object): ReactNode {
  return null;
}
