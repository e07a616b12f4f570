import { forgetDrafts } from "../ui/draft";

/** Follows the end of a sign-in. The page loads anew, so that nothing of this person stays in memory. */
export function leave(): void {
  forgetDrafts();
  location.assign("/sign-in");
}
