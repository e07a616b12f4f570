/** What Errand's pages keep for one person: their drafts, and the values that the playground remembers, such as a bot's token. */
const personal = /^errand( draft | tab |\.playground\.remembered$)/;

/** Called after signing out. It reloads the page, so that none of this user's data stays in memory. */
export function leave(): void {
  for (const name of Object.keys(localStorage)) if (personal.test(name)) localStorage.removeItem(name);
  location.assign("/sign-in");
}
