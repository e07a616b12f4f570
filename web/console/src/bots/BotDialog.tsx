import type { ReactNode } from "react";

export function BotDialog(_: { botId?: string; onClose: () => void }): ReactNode {
  return null;
}
