import { createContext, type KeyboardEvent, type ReactNode, use } from "react";
import { Link } from "wouter";
import { type Anchor, nameOfLine } from "../review/review";
import { type Blame, useBlamed } from "./blame";
import styles from "./Lines.module.css";
import type { Line } from "./parse";

export interface Controls {
  /** Undefined for somebody who may only read. */
  onComment?: (anchor: Omit<Anchor, "diffId">, opener: HTMLElement) => void;
  /** Defined only for a session's full diff. */
  blame?: Blame;
  /** Returns the URL of a file in a prompt's diff, and what that prompt asked for. */
  describePrompt?: (number: number, path: string) => { to: string; headline: string };
}

export const ControlsContext = createContext<Controls>({});

interface Props {
  path: string;
  line: Line;
}

/** Lies over a line's numbers. An unchanged line is commented on by its new number. */
export function CommentButton({ path, line }: Props): ReactNode {
  const { onComment } = use(ControlsContext);
  if (!onComment) return null;
  const side = line.kind === "deleted" ? "OLD" : "NEW";
  const anchor = { path, side, line: line.newNumber ?? line.oldNumber ?? 0, text: line.text } as const;
  return (
    <button
      type="button"
      className={styles.comment}
      tabIndex={-1}
      data-control
      aria-label={`Comment on ${nameOfLine(anchor)}`}
      onClick={({ currentTarget }) => onComment(anchor, currentTarget)}
    />
  );
}

/** Leads from a changed line to the prompt that changed it. */
export function BlameLink(props: Props): ReactNode {
  const { blame } = use(ControlsContext);
  if (!blame || props.line.kind === "same") return null;
  return (
    <span className={styles.blame} data-kind={props.line.kind}>
      <PromptLink {...props} blame={blame} />
    </span>
  );
}

function PromptLink({ path, line, blame }: Props & { blame: Blame }): ReactNode {
  const number = useBlamed(blame, path, line);
  const prompt = number && use(ControlsContext).describePrompt?.(number, path);
  if (!prompt) return null;
  const label = `${line.kind === "added" ? "Written" : "Deleted"} by prompt ${number}: ${prompt.headline}`;
  return <Link to={prompt.to} tabIndex={-1} data-control data-number={number} aria-label={label} title={label} />;
}

const moves: Record<string, number> = { ArrowDown: 1, j: 1, ArrowRight: 1, ArrowUp: -1, k: -1, ArrowLeft: -1 };

/**
 * Moves the focus among the lines' controls, which Tab skips, since there may be thousands. Enter on the list itself
 * goes to the first one in view.
 */
export function moveAmongLines(event: KeyboardEvent<HTMLElement>): void {
  const { key, target, currentTarget: list } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const controls = (within: Element): HTMLElement[] => [...within.querySelectorAll<HTMLElement>("[data-control]")];
  const by = moves[key];
  let next: HTMLElement | undefined;
  if (target === list && ["Enter", "j", "k"].includes(key)) {
    const top = list.getBoundingClientRect().top + Number.parseFloat(getComputedStyle(list).scrollPaddingTop);
    next = controls(list).find((control) => control.getBoundingClientRect().top >= top);
  } else if (target instanceof HTMLElement && target.matches("[data-control]")) {
    const rows = [...list.querySelectorAll("[data-line]:has([data-control])")];
    const at = rows.findIndex((row) => row.contains(target));
    const column = controls(rows[at] ?? list).indexOf(target);
    const isSideways = key === "ArrowLeft" || key === "ArrowRight";
    const row = by && rows[isSideways ? at : at + by];
    if (key === "Escape") next = list;
    else if (by) next = (row ? controls(row)[isSideways ? column + by : 0] : undefined) ?? target;
  }
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  if (next !== list) next.scrollIntoView({ block: "nearest" });
}
