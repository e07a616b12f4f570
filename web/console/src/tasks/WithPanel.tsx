import { lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import { useHotkeys } from "../ui/hotkey";
import { Loading } from "../ui/States";
import { useLeave } from "./leave";
import styles from "./Tasks.module.css";

const TaskPanel = lazy(() => import("../task/TaskPanel"));

/** Puts a task's panel beside a page, or over it on a narrow screen. The path is that of its list. */
export function WithPanel({
  path,
  taskId,
  children,
}: {
  path: string;
  taskId?: string;
  children: ReactNode;
}): ReactNode {
  const leave = useLeave(path, taskId);
  const panel = useRef<HTMLDivElement>(null);
  const close = (): void => void leave(false);
  useHotkeys({ Escape: taskId ? close : undefined });
  useEffect(() => {
    if (taskId) panel.current?.focus({ preventScroll: true }); // Tab would not get past a long list.
  }, [taskId]);
  return (
    <div className={styles.split} data-panel={taskId ? "open" : "closed"}>
      <div className={styles.under}>{children}</div>
      {taskId && (
        <div ref={panel} className={styles.panel} tabIndex={-1} data-holds-focus>
          <Suspense fallback={<Loading />}>
            <TaskPanel key={taskId} taskId={taskId} onClose={close} onDeleted={() => void leave(true)} />
          </Suspense>
        </div>
      )}
    </div>
  );
}
