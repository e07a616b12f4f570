import { useState } from "react";
import { useAction, useKey } from "../api/action";
import {
  type LandableFragment,
  LandingAcceptDocument,
  LandingDiscardDocument,
  LandingStartDocument,
  type LandMode,
} from "../api/generated";
import { toast } from "../ui/Toasts";

export type Choice = LandMode | "ACCEPT" | "DISCARD";

interface Actions {
  /** Returns whether the server took it. */
  choose: (choice: Choice, options?: { squash?: boolean; base?: string }) => Promise<boolean>;
  /** The choice whose call is under way. */
  pending: Choice | undefined;
}

/** Returns the ways to land a session's work, or to close its review without that. */
export function useLandingActions(session: LandableFragment): Actions {
  const { id } = session;
  const land = useAction(LandingStartDocument);
  const accept = useAction(LandingAcceptDocument);
  const discard = useAction(LandingDiscardDocument);
  const [ownKey] = useKey();
  const [chosen, setChosen] = useState<Choice>();
  const pending = land.pending || accept.pending || discard.pending ? chosen : undefined;
  const choose: Actions["choose"] = async (choice, { squash = session.task?.squash, base } = {}) => {
    if (pending) return false;
    setChosen(choice);
    if (choice === "ACCEPT" || choice === "DISCARD") {
      const done = await (choice === "ACCEPT" ? accept.run({ id }) : discard.run({ id }));
      if (done) toast(`${choice === "ACCEPT" ? "Accepted" : "Discarded"}. No file or branch has changed.`);
      return Boolean(done);
    }
    // The idempotency key is for the landing after this execution, so a repeated click starts nothing more.
    const idempotencyKey = `${ownKey} ${session.currentExecution?.id} ${choice}`;
    const input = { sessionId: id, mode: choice, squash: choice === "MERGE" && Boolean(squash), base, idempotencyKey };
    return Boolean(await land.run({ input }));
  };
  return { choose, pending };
}

/** Names the button for a pull request, which also updates one that is open. */
export function verbForPullRequest({ pullRequest }: LandableFragment): string {
  if (pullRequest?.state !== "OPEN") return "Open pull request";
  return pullRequest.isFollowed ? "Update pull request" : "Update and follow again";
}
