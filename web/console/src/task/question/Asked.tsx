import type { ReactNode } from "react";
import type { PanelQuestionFragment } from "../../api/generated";
import { Markdown } from "../../ui/Markdown";
import { Details } from "./Details";
import styles from "./Question.module.css";
import { straighten, Visible } from "./Visible";

/** What was asked, whole. Some kinds quote a command or a title, so they are not read as Markdown. */
export function Asked({ question: { kind, prompt, details } }: { question: PanelQuestionFragment }): ReactNode {
  return (
    <>
      {kind === "PERMISSION" || kind === "LOOP" || kind === "DEPENDENCY" ? (
        <p className={styles.words}>
          <Visible text={prompt} />
        </p>
      ) : (
        <Markdown text={straighten(prompt)} />
      )}
      {/* The details of the server's own questions only repeat their prompts. */}
      {details !== null && kind !== "BUDGET" && kind !== "DEPENDENCY" && <Details value={details} />}
    </>
  );
}

/** Returns the label of one of a question's actions. */
export function labelOf({ actions }: PanelQuestionFragment, value: string): string {
  return straighten(actions.find((action) => action.value === value)?.label ?? value);
}
