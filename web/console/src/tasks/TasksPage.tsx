import type { ReactNode } from "react";

export function TasksPage(_: { taskId?: string }): ReactNode {
  return null;
}
