import type { ReactNode } from "react";

export default function UsagePage(_: object): ReactNode {
  return null;
}
