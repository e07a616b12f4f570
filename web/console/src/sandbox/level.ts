import { useEvery } from "../api/every";
import type { SandboxLevel, TaskStatus } from "../api/generated";
import { readWaitsEvery } from "../ui/waiting";

interface Run {
  status: TaskStatus;
  sandbox: SandboxLevel | null;
}

/** No event says that a runner has reported its sandbox level, so this reads again until a running execution has one. */
export function useSandboxLevelPolling(
  execution: Run | null | undefined,
  hasRunner: boolean,
  refetch: () => Promise<unknown>,
): void {
  const isAwaited = hasRunner && execution?.status === "IN_PROGRESS" && execution.sandbox === null;
  useEvery(readWaitsEvery, async () => isAwaited && refetch());
}
