import { Check, GitMerge, GitPullRequest, type LucideIcon, Trash2, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { LandingDetailsFragment } from "../api/generated";
import { isUnfinished } from "../sessions/words";
import { Button } from "../ui/Button";
import { Field, Switch } from "../ui/Field";
import { Section } from "../ui/Page";
import { type Choice, useLandingActions, verbForPullRequest } from "./actions";
import styles from "./Landing.module.css";
import { describeLand } from "./words";

/** Says why some of the buttons are off, or what will happen without them. */
function hintFor(session: LandingDetailsFragment): string | undefined {
  if (isUnfinished(session.currentExecution) || session.isInTerminal) return "Wait until the session is idle.";
  if (!session.runner) return "No runner holds its files, so it cannot be landed. Download its patch instead.";
  if (!session.worktree) return "Its changes are in the project's folder already, so there is nothing to merge.";
  const land = session.task && describeLand(session.task);
  return land ? `The task's setting: ${land}.` : undefined;
}

/** What a person can do with a session's work. */
export function Choices({ session }: { session: LandingDetailsFragment }): ReactNode {
  const { choose, pending } = useLandingActions(session);
  const { review, runner, worktree, branchState, task } = session;
  const [squash, setSquash] = useState(session.latestLanding?.landing?.squash || Boolean(task?.squash));
  const [base, setBase] = useState("");
  const isIdle = !isUnfinished(session.currentExecution) && !session.isInTerminal;
  const mayLand = isIdle && runner !== null;

  const likeliest =
    review === "OPEN" && (session.pullRequest?.state === "OPEN" ? undefined : worktree && runner ? "MERGE" : "ACCEPT");
  async function press(choice: Choice): Promise<void> {
    if (await choose(choice, { squash, base: base.trim() || undefined })) setBase("");
  }
  const button = (choice: Choice, icon: LucideIcon, words: string, enabled: boolean): ReactNode => (
    <Button
      variant={choice === likeliest ? "primary" : choice === "DISCARD" ? "danger" : "plain"}
      icon={icon}
      disabled={!enabled}
      pending={pending === choice}
      onClick={() => press(choice)}
    >
      {words}
    </Button>
  );
  return (
    <>
      <Section title="Land it" hint={hintFor(session)}>
        <div className={styles.buttons}>
          {button("MERGE", GitMerge, "Merge", mayLand && worktree)}
          {button("PUSH", Upload, "Push", mayLand)}
          {button("PR", GitPullRequest, verbForPullRequest(session), mayLand)}
        </div>
        {runner && worktree && <Switch label="Squash: merge as one commit" checked={squash} onChange={setSquash} />}
        {runner && (
          <details className={styles.base}>
            <summary className="muted">Use another base</summary>
            <Field label="Base" hint="A branch, or a remote's branch. It becomes the session's base.">
              <input
                autoCapitalize="none"
                spellCheck={false}
                placeholder={branchState?.base ?? "main"}
                value={base}
                onChange={({ target }) => setBase(target.value)}
              />
            </Field>
          </details>
        )}
      </Section>
      {review !== "LANDED" && (
        <Section title="Or leave it" hint="Either takes it out of the inbox, and changes no file or branch.">
          <div className={styles.buttons}>
            {button("ACCEPT", Check, "Accept", isIdle && review !== "ACCEPTED")}
            {button("DISCARD", Trash2, "Discard", isIdle && review !== "DISCARDED")}
          </div>
        </Section>
      )}
    </>
  );
}
