import type { ReactNode } from "react";

export default function BotPage(_: { botId: string; tab?: string; taskId?: string }): ReactNode {
  return null;
}
