import { client } from "../api/client";
import type { BotsFieldsFragment } from "../api/generated";

export type Bot = BotsFieldsFragment;

/** Bots have no events. These are milliseconds between reads: in a list, and while a person waits for a runner. */
export const readBotsEvery = { list: 10_000, awaited: 2000 };

/** Says whether something is known to be there to take a bot's work. */
export const canWork = (bot: Bot): boolean => !bot.archivedAt && (bot.kind === "WEBHOOK" || bot.runners.length > 0);

/** Makes every list of bots on the page read again. Each keeps what it shows meanwhile. */
export function refreshBots(): void {
  client
    .refetchQueries({ updateCache: (cache) => cache.modify({ fields: { bots: (_, { INVALIDATE }) => INVALIDATE } }) })
    .catch(() => {}); // Each list shows its own failure.
}
