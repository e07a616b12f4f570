import { client } from "../api/client";
import type { BotsFieldsFragment } from "../api/generated";

export type Bot = BotsFieldsFragment;

/**
 * Bots have no events, so they are polled. These are the intervals in milliseconds: in a list, and while a person
 * waits for a runner.
 */
export const readBotsEvery = { list: 10_000, awaited: 2000 };

/** Returns true if something is known to be available to do a bot's work. */
export const canWork = (bot: Bot): boolean => !bot.archivedAt && (bot.kind === "WEBHOOK" || bot.runners.length > 0);

/** Makes every list of bots on the page refetch. Each keeps its current rows meanwhile. */
export function refreshBots(): void {
  client
    .refetchQueries({ updateCache: (cache) => cache.modify({ fields: { bots: (_, { INVALIDATE }) => INVALIDATE } }) })
    .catch(() => {}); // Each list shows its own failure.
}
