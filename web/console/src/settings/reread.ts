/** How often the settings are read again, since no event tells of their changes. */
export const every = 10_000;

/** Reads a list again after a change. The change stands even if this fails, and the next read will show it. */
export async function reread(query: { refetch: () => Promise<unknown> }): Promise<void> {
  await query.refetch().catch(() => {});
}
