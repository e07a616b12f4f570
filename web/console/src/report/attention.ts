import {
  CalendarOff,
  CirclePause,
  CircleX,
  Coins,
  Eye,
  FlaskConical,
  GitPullRequestClosed,
  Hand,
  Hourglass,
  type LucideIcon,
  MessageCircleOff,
  TriangleAlert,
  Undo2,
  Unplug,
} from "lucide-react";
import { useEvery } from "../api/every";
import { type AttentionItemFragment, type AttentionKind, ReportAttentionDocument } from "../api/generated";
import { useUncached } from "../api/pages";
import { landingUrl } from "../landing/words";
import { executionUrl, promptUrl, titleOf } from "../sessions/words";
import type { Tone } from "../ui/Badge";
import { count } from "../ui/format";
import { changesAttention, readReportEvery } from "./changes";

export type Item = AttentionItemFragment;

/** `many` follows a count, in the row that stands for several items. */
export const kinds: Record<AttentionKind, { many: string; tone: Tone; icon: LucideIcon }> = {
  QUESTION: { many: "questions wait for an answer", tone: "amber", icon: Hand },
  CHECKS_FAILED: { many: "queues are held by their checks", tone: "red", icon: CircleX },
  QUEUE_HELD: { many: "queues are held", tone: "red", icon: CirclePause },
  NOT_LANDED: { many: "landings failed", tone: "red", icon: GitPullRequestClosed },
  BLOCKED: { many: "tasks are blocked", tone: "amber", icon: Hourglass },
  NOBODY_THERE: { many: "bots or runners are missing", tone: "red", icon: Unplug },
  QUOTA: { many: "bots are out of quota", tone: "amber", icon: Hourglass },
  DAILY_CAP: { many: "bots have reached a daily cap", tone: "amber", icon: Coins },
  SILENT: { many: "agents are silent", tone: "amber", icon: MessageCircleOff },
  ALREADY_FAILING: { many: "sessions have a check that was already failing", tone: "amber", icon: TriangleAlert },
  TESTS_CHANGED: { many: "fixes edited tests", tone: "amber", icon: FlaskConical },
  UNDONE: { many: "prompts were undone", tone: "gray", icon: Undo2 },
  RUN_SKIPPED: { many: "scheduled runs were skipped", tone: "gray", icon: CalendarOff },
  REVIEW: { many: "sessions are ready for review", tone: "green", icon: Eye },
};

export interface Attention {
  /** Undefined until they are read. */
  items: Item[] | undefined;
  error: unknown;
  refetch: () => Promise<unknown>;
}

/** Reads what needs a person, and keeps it up to date. Without a start, the period is the server's default. */
export function useAttention(since?: string): Attention {
  const { data, error, refetch } = useUncached(ReportAttentionDocument, { since }, { on: changesAttention });
  useEvery(readReportEvery, refetch);
  return { items: data?.report.attention, error, refetch };
}

export const keyOf = ({ kind, intervention, execution, session, task }: Item): string =>
  `${kind} ${(intervention ?? execution ?? session ?? task)?.id}`;

const isAboutBot = ({ kind }: Item): boolean => kind === "NOBODY_THERE" || kind === "QUOTA" || kind === "DAILY_CAP";

/** Names what an item is about. */
export function subjectOf(item: Item): string {
  if (item.bot && isAboutBot(item)) return `${item.bot.name}: ${count(item.count, "run")} waiting`;
  return item.task?.title ?? titleOf(item.session ?? { title: null });
}

/** Returns the page on which an item is dealt with. */
export function urlOf({ kind, task, session, execution, bot }: Item): string {
  const subtask = execution?.subtasks.nodes[0];
  if (kind === "DAILY_CAP") return bot?.dailyCap?.isReached ? `/bots/${bot.id}/spending` : "/settings/spending";
  if (kind === "NOBODY_THERE" && bot) return `/bots/${bot.id}/runners`;
  if (kind === "QUOTA" && bot) return `/bots/${bot.id}`;
  if (kind === "TESTS_CHANGED" && session && subtask) return promptUrl(session.id, subtask.index);
  if (kind === "NOT_LANDED" && session) return landingUrl(session.id);
  if (kind === "REVIEW" && session) return `/sessions/${session.id}?show=diff`;
  if (session && (kind === "QUEUE_HELD" || !task)) return `/sessions/${session.id}?show=queue`;
  return task && execution && kind !== "QUESTION" ? executionUrl({ id: execution.id, task }) : `/tasks/${task?.id}`;
}

/** This many rows fit a phone's first screen with one to spare, which is enough for one row of each kind. */
const mostRows = 12;

/**
 * Groups items by kind, and folds groups into one row each until the list fits one screen. Work to review folds first,
 * since nothing is wrong with it, and then the largest groups.
 */
export function groupsOf(items: Item[]): { kind: AttentionKind; items: Item[]; isFolded: boolean }[] {
  const groups = [...Map.groupBy(items, ({ kind }) => kind)].map(([kind, items]) => ({ kind, items, isFolded: false }));
  let rows = items.length;
  const weightOf = (group: (typeof groups)[number]): number =>
    group.kind === "REVIEW" ? items.length : group.items.length;
  for (const group of groups.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    if (rows <= mostRows) break;
    group.isFolded = group.items.length > 1;
    rows -= group.items.length - 1;
  }
  return groups;
}
