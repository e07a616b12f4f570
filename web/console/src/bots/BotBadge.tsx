import { Archive, Radio, Unplug, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../ui/Badge";
import type { Bot } from "./state";

/** Whether a bot is there to work. Only a runner announces itself, so a bot without one is not called offline. */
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
