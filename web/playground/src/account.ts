import query from "./account.graphql";
import { call, isUnauthenticated } from "./api";
import { rememberFor } from "./remembered";
import { memoryStore } from "./store";

interface Viewer {
  actor: { id: string; name: string };
  role: string;
  workspace: { name: string };
}

/** Who is signed in to the console, whose cookie this page shares, or null. */
export const account = memoryStore<Viewer | null>(null);

/** Asks the server who is signed in. An outage signs nobody out. */
export async function checkAccount(): Promise<void> {
  try {
    account.set((await call<{ viewer: Viewer }>({ query })).viewer);
  } catch (error) {
    if (!isUnauthenticated(error)) return;
    account.set(null);
  }
  rememberFor(account.get()?.actor.id ?? "");
}
