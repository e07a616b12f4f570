import { lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { useAddress } from "../ui/address";
import { useHotkeys } from "../ui/hotkey";
import { Loading } from "../ui/States";
import { listQuery } from "./query";
import styles from "./Tasks.module.css";

const TaskPanel = lazy(() => import("../task/TaskPanel"));

/** Puts a task's panel beside a page, or over it on a narrow screen. Closing it leads to the list's path. */
export function WithPanel({
  path,
  taskId,
  children,
}: {
  path: string;
  taskId?: string;
  children: ReactNode;
}): ReactNode {
  const [, go] = useLocation();
  const { params } = useAddress();
  const panel = useRef<HTMLDivElement>(null);
  const close = (): void => go(path + listQuery(params));
  useHotkeys({ Escape: taskId ? close : undefined });
  useEffect(() => {
    if (taskId) panel.current?.focus({ preventScroll: true }); // Tab would not get past a long list.
  }, [taskId]);
  return (
    <div className={styles.split} data-panel={taskId ? "open" : "closed"}>
      <div className={styles.under}>{children}</div>
      {taskId && (
        <div ref={panel} className={styles.panel} tabIndex={-1}>
          <Suspense fallback={<Loading />}>
            <TaskPanel key={taskId} taskId={taskId} onClose={close} />
          </Suspense>
        </div>
      )}
    </div>
  );
}
