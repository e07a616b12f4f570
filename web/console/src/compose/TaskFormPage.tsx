import type { ReactNode } from "react";

export default function TaskFormPage(_: { taskId?: string }): ReactNode {
  return null;
}
