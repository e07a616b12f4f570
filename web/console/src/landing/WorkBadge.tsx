import type { ReactNode } from "react";
import type { LandingStatusFragment } from "../api/generated";
import { LookBadge } from "../ui/Badge";
import { lookOfWork } from "./words";

/** Says what has become of a session's work, if it has any. */
export function WorkBadge({ session }: { session: LandingStatusFragment }): ReactNode {
  const look = lookOfWork(session);
  return look && <LookBadge look={look} />;
}
