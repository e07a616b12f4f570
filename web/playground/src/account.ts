import query from "./account.graphql";
import { ApiError, call, isUnauthenticated, messageOf } from "./api";
import { forget } from "./remembered";
import { browserStore, memoryStore } from "./store";

interface Viewer {
  actor: { id: string; name: string };
  role: string | null;
  workspace: { name: string };
}

interface Account {
  token: string;
  viewer: Viewer;
  /** A pasted token is in use elsewhere too, so signing out must not revoke it. */
  pasted: boolean;
}

/** Who is signed in, or null. */
export const account = browserStore<Account>("errand.playground.account");

/** What the user should know about their sign-in, or null. */
export const notice = memoryStore<string | null>(null);

/** Signs in with a password. `workspace` is a slug, and is rarely needed. */
export function signInWithPassword(input: { email: string; password: string; workspace?: string }): Promise<void> {
  return signIn("Login", { input });
}

/** Spends the code of a sign-in link. A failure says what to do next. */
export async function signInWithLink(code: string): Promise<void> {
  try {
    await signIn("RedeemSignInLink", { code });
  } catch (error) {
    const refused = isUnauthenticated(error) || (error instanceof ApiError && error.code === "INVALID_INPUT");
    throw new Error(
      refused
        ? "This sign-in link is wrong, has expired or was already used. Ask an admin for a new one, or sign in another way."
        : `The sign-in link could not be checked, so open it again. ${messageOf(error)}`,
    );
  }
}

/** Signs in with a person's or a bot's token, once the server has accepted it. */
export async function signInWithToken(text: string): Promise<void> {
  const token = text.trim().replace(/^Bearer\s+/i, "");
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token. Paste the token alone, on one line.");
  enter({ token, viewer: await viewerOf(token), pasted: true });
}

/** Forgets the token and, unless it was pasted, revokes it. */
export async function signOut(): Promise<void> {
  const current = account.get();
  account.set(null);
  forget();
  if (!current || current.pasted) return;
  try {
    await call({ query, operationName: "Logout" }, current.token);
  } catch (error) {
    if (isUnauthenticated(error)) return;
    notice.set("This browser is signed out, but its token was not revoked and works until it expires.");
  }
}

/** Asks the server whose the stored token is, and drops one that has ended. An outage signs nobody out. */
export async function checkAccount(): Promise<void> {
  const checked = account.get();
  if (!checked) return;
  const unchanged = () => account.get()?.token === checked.token;
  try {
    const viewer = await viewerOf(checked.token);
    if (unchanged()) account.set({ ...checked, viewer });
  } catch (error) {
    if (!isUnauthenticated(error) || !unchanged()) return;
    account.set(null);
    forget();
    notice.set("Your sign-in has expired or was revoked. Sign in again.");
  }
}

async function signIn(operationName: string, variables: Record<string, unknown>): Promise<void> {
  const data = await call<{ signIn: { token: string; viewer: Viewer } }>({ query, operationName, variables });
  enter({ ...data.signIn, pasted: false });
}

async function viewerOf(token: string): Promise<Viewer> {
  return (await call<{ viewer: Viewer }>({ query, operationName: "Viewer" }, token)).viewer;
}

function enter(next: Account): void {
  if (account.get()?.viewer.actor.id !== next.viewer.actor.id) forget();
  account.set(next);
  notice.set(null);
}
