import { Check, Ellipsis, GitMerge, GitPullRequest, Trash2, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { LandableFragment } from "../api/generated";
import { Button, ButtonLink } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { useLandingActions, verbForPullRequest } from "./actions";

/** The buttons for work that waits in the inbox: the likeliest choice, and a menu of the others. */
export function RowActions({ session, hasFailed }: { session: LandableFragment; hasFailed: boolean }): ReactNode {
  const { choose, pending } = useLandingActions(session);
  const { pullRequest, runner, worktree } = session;
  const failed = hasFailed && runner && session.latestLanding?.landing;
  const mayMerge = runner && worktree;
  return (
    <>
      {failed ? (
        <Button small pending={Boolean(pending)} onClick={() => choose(failed.mode, { squash: failed.squash })}>
          Try again
        </Button>
      ) : pullRequest?.state === "OPEN" ? (
        <ButtonLink
          small
          icon={GitPullRequest}
          href={pullRequest.url}
          target="_blank"
          rel="noreferrer"
          title="See the pull request"
        >
          #{pullRequest.number}
        </ButtonLink>
      ) : (
        <Button small pending={Boolean(pending)} onClick={() => choose(mayMerge ? "MERGE" : "ACCEPT")}>
          {mayMerge ? "Merge" : "Accept"}
        </Button>
      )}
      <Menu trigger={<Button small variant="quiet" icon={Ellipsis} label="More actions" />}>
        {mayMerge && (
          <MenuItem icon={GitMerge} onClick={() => choose("MERGE")}>
            Merge
          </MenuItem>
        )}
        {runner && (
          <>
            <MenuItem icon={Upload} onClick={() => choose("PUSH")}>
              Push
            </MenuItem>
            <MenuItem icon={GitPullRequest} onClick={() => choose("PR")}>
              {verbForPullRequest(session)}
            </MenuItem>
          </>
        )}
        <MenuItem icon={Check} onClick={() => choose("ACCEPT")}>
          Accept
        </MenuItem>
        <MenuItem icon={Trash2} danger onClick={() => choose("DISCARD")}>
          Discard
        </MenuItem>
      </Menu>
    </>
  );
}
