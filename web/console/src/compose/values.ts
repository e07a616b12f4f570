import type {
  CheckFailureAction,
  ComposeBotsQuery,
  ComposeTaskFragment,
  CreateTaskInput,
  LandMode,
  UpdateTaskInput,
} from "../api/generated";
import { numberOrNull } from "../ui/format";
import { linesOf, parametersOf } from "./parameters";
import { type Plan, planOf, scheduleOf } from "./schedule";

export type Bots = ComposeBotsQuery["bots"];

export interface Prompt {
  id: string;
  text: string;
}

export const secondsIn = { days: 86_400, hours: 3600, minutes: 60, seconds: 1 };
export type Unit = keyof typeof secondsIn;

/** A length of time as it is typed. An empty amount means none. */
export interface Length {
  amount: string;
  unit: Unit;
}

function lengthOf(seconds: number | null): Length {
  if (seconds === null) return { amount: "", unit: "minutes" };
  const unit = (Object.keys(secondsIn) as Unit[]).find((each) => seconds % secondsIn[each] === 0) ?? "seconds";
  return { amount: `${seconds / secondsIn[unit]}`, unit };
}

const secondsOf = ({ amount, unit }: Length): number => Math.round(Number(amount) * secondsIn[unit]);

/** A task as the form holds it. Numbers are text, as they were typed. */
export interface Values {
  title: string;
  botId: string;
  project: string;
  instructions: string;
  prompts: Prompt[];
  plan: Plan;
  description: string;
  worktree: boolean;
  timeout: Length;
  maxAttempts: string;
  tokenBudget: string;
  maxCostUsd: string;
  unanswered: Length;
  /** The names are kept while the choice is not SOME, in case it becomes that again. */
  checks: { choice: "ALL" | "SOME" | "NONE"; names: string[] };
  fixAttempts: string;
  onCheckFailure: CheckFailureAction;
  base: string;
  land: LandMode | "NEVER";
  /** It is kept while `land` is not MERGE, but not sent. */
  squash: boolean;
  maxRounds: string;
  after: string[];
  reviewerId: string;
  maxChildren: string;
  condition: string;
  model: string;
  /** Names, separated by spaces or commas. */
  variables: string;
  /** One on each line. */
  parameters: string;
}

/** The props of each part of the form. */
export interface Part {
  values: Values;
  onChange: (changed: Partial<Values>) => void;
  /** Why the server refused the form, if it did. */
  error: unknown;
}

/** Returns a task's values, or without one those of a new task. */
export function valuesOf(task?: ComposeTaskFragment): Values {
  const checks = task?.checks;
  return {
    title: task?.title ?? "",
    botId: task?.bot.id ?? "",
    project: task?.project ?? "",
    instructions: task?.document.currentVersion.content ?? "",
    prompts: task?.initialPretasks.map((text, index) => ({ id: `${index}`, text })) ?? [],
    plan: planOf(task?.schedule ?? null),
    description: task?.description ?? "",
    worktree: task?.worktree ?? false,
    timeout: lengthOf(task?.timeoutSeconds ?? secondsIn.days),
    maxAttempts: `${task?.maxAttempts ?? 3}`,
    tokenBudget: `${task?.tokenBudget ?? ""}`,
    maxCostUsd: `${task?.maxCostUsd ?? ""}`,
    unanswered: lengthOf(task?.unansweredSeconds ?? null),
    checks: { choice: checks ? (checks.length > 0 ? "SOME" : "NONE") : "ALL", names: checks ?? [] },
    fixAttempts: `${task?.fixAttempts ?? 2}`,
    onCheckFailure: task?.onCheckFailure ?? "HOLD",
    base: task?.base ?? "",
    land: task?.land ?? "NEVER",
    squash: task?.squash ?? false,
    maxRounds: `${task?.maxRounds ?? 5}`,
    after: task?.after ?? [],
    reviewerId: task?.reviewer?.id ?? "",
    maxChildren: `${task?.maxChildren ?? 0}`,
    condition: task?.condition ?? "",
    model: task?.model ?? "",
    variables: task?.variables.join(" ") ?? "",
    parameters: linesOf(task?.parameters ?? []),
  };
}

/** Drops the prompts that were added but left empty. */
export const written = (prompts: Prompt[]): Prompt[] => prompts.filter(({ text }) => text.trim() !== "");

/** To the API, null is every check and an empty list is none. Only the choice NONE turns them off. */
function checksOf({ choice, names }: Values["checks"]): string[] | null {
  if (choice === "NONE") return [];
  return choice === "SOME" && names.length > 0 ? names : null;
}

export const needsWorktree = ({ base, land, maxChildren }: Values): boolean =>
  base.trim() !== "" || land === "MERGE" || (land !== "NEVER" && Number(maxChildren) > 0);

export function settingsOf(values: Values): CreateTaskInput & UpdateTaskInput {
  return {
    title: values.title.trim(),
    botId: values.botId,
    project: values.project.trim() || null,
    initialPretasks: written(values.prompts).map(({ text }) => text),
    schedule: scheduleOf(values.plan),
    description: values.description || null,
    worktree: values.worktree || needsWorktree(values),
    timeoutSeconds: secondsOf(values.timeout),
    maxAttempts: Number(values.maxAttempts),
    tokenBudget: numberOrNull(values.tokenBudget),
    maxCostUsd: numberOrNull(values.maxCostUsd),
    unansweredSeconds: values.unanswered.amount === "" ? null : secondsOf(values.unanswered),
    checks: checksOf(values.checks),
    fixAttempts: Number(values.fixAttempts),
    onCheckFailure: values.onCheckFailure,
    base: values.base.trim() || null,
    land: values.land === "NEVER" ? null : values.land,
    squash: values.squash && values.land === "MERGE",
    maxRounds: Number(values.maxRounds),
    after: values.after,
    reviewerId: values.reviewerId || null,
    maxChildren: Number(values.maxChildren),
    condition: values.condition.trim() || null,
    model: values.model.trim() || null,
    variables: values.variables.split(/[\s,]+/).filter(Boolean),
    parameters: parametersOf(values.parameters),
  };
}
