import type { ReactNode } from "react";

export default function BotsPage(_: object): ReactNode {
  return null;
}
