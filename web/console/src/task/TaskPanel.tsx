import type { ReactNode } from "react";

export default function TaskPanel(_: { taskId: string; onClose: () => void }): ReactNode {
  return null;
}
