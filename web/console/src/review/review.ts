import { createContext, use } from "react";
import { type DiffSide, type ReviewCommentFragment, ReviewCommentsDocument } from "../api/generated";
import { useLive } from "../api/live";
import { type Drafts, useDrafts } from "../ui/draft";

export type Comment = ReviewCommentFragment;

/** The snapshots that a diff compares. */
export interface Refs {
  fromRef: string;
  toRef: string;
}

/** The line that a comment is being typed on. It has no refs, so that it stays on that line when the diff is replaced. */
export interface Anchor {
  /** The session, subtask or checkpoint whose diff it is in. */
  diffId: string;
  path: string;
  side: DiffSide;
  line: number;
  text: string;
}

export interface Review {
  sessionId: string;
  /** Everybody's comments that have not been sent. */
  comments: Comment[];
  /** The viewer's comments that are still being typed. */
  unfinished: Drafts<{ anchor: Anchor; body: string }>;
  error: unknown;
  refetch: () => Promise<unknown>;
}

const none: Comment[] = [];

/** Reads a session's comments, and keeps them up to date. */
export function useSessionReview(sessionId: string): Review {
  const { data, error, refetch } = useLive(
    ReviewCommentsDocument,
    { id: sessionId },
    { on: (change) => change.sessionId === sessionId && change.type === "CommentsChanged" },
  );
  const unfinished: Review["unfinished"] = useDrafts(`comment ${sessionId}`);
  return { sessionId, comments: data?.session?.comments ?? none, unfinished, error, refetch };
}

export const ReviewContext = createContext<Review | null>(null);

export function useReview(): Review {
  const review = use(ReviewContext);
  if (!review) throw new Error("there is no session to review");
  return review;
}

/** Returns whether a comment's line has the same number in a diff, because its side is the same snapshot. */
export const isOn = (comment: Comment, { fromRef, toRef }: Refs): boolean =>
  comment.side === "OLD" ? comment.fromRef === fromRef : comment.toRef === toRef;

export const nameOfLine = ({ side, line }: Pick<Anchor, "side" | "line">): string =>
  `${side === "OLD" ? "old line" : "line"} ${line}`;
