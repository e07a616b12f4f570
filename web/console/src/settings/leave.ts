import { forgetDrafts } from "../ui/draft";

/** Called after signing out. It reloads the page, so that none of this user's data stays in memory. */
export function leave(): void {
  forgetDrafts();
  location.assign("/sign-in");
}
