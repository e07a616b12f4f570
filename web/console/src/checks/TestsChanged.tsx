import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../ui/Badge";

/** Flags that a fix edited or deleted tests, if it did. */
export function TestsChanged({ paths }: { paths: string[] }): ReactNode {
  if (paths.length === 0) return null;
  return (
    <Badge tone="amber" icon={FlaskConical} title={paths.join("\n")}>
      Tests edited
    </Badge>
  );
}
