import { useEvery } from "../api/every";
import type { SandboxLevel, TaskStatus } from "../api/generated";
import { readWaitsEvery } from "../ui/waiting";

interface Run {
  status: TaskStatus;
  sandbox: SandboxLevel | null;
}

/** No event reports a sandbox level, so this polls until a running execution has one. */
export function useSandboxLevelPolling(
  execution: Run | null | undefined,
  hasRunner: boolean,
  refetch: () => Promise<unknown>,
): void {
  const isAwaited = hasRunner && execution?.status === "IN_PROGRESS" && execution.sandbox === null;
  useEvery(readWaitsEvery, async () => isAwaited && refetch());
}
