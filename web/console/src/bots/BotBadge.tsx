import { Archive, Radio, Unplug, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../ui/Badge";
import type { Bot } from "./state";

/**
 * Shows whether a bot is online. Only runners send heartbeats, so a bot without a runner is never shown as offline.
 */
export function BotBadge({ bot }: { bot: Bot }): ReactNode {
  if (bot.archivedAt) return <Badge icon={Archive}>Archived</Badge>;
  if (bot.kind === "WEBHOOK") return <Badge icon={Webhook}>Webhook</Badge>;
  if (bot.runners.length === 0) return <Badge icon={Unplug}>No runner</Badge>;
  return (
    <Badge tone="green" icon={Radio}>
      Online
    </Badge>
  );
}
