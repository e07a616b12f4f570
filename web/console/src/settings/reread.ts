/** How often the settings are polled, since their changes have no events. */
export const every = 10_000;

/** Refetches a list after a change. If this fails, the change is still saved, and the next poll will show it. */
export async function reread(query: { refetch: () => Promise<unknown> }): Promise<void> {
  await query.refetch().catch(() => {});
}
