import type { ComposeBotsQuery, ComposeTaskFragment, CreateTaskInput, UpdateTaskInput } from "../api/generated";
import { type Plan, planOf, scheduleOf } from "./schedule";

export type Bots = ComposeBotsQuery["bots"];

export interface Prompt {
  id: string;
  text: string;
}

export const secondsIn = { days: 86_400, hours: 3600, minutes: 60, seconds: 1 };
export type Unit = keyof typeof secondsIn;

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
  timeout: { amount: string; unit: Unit };
  maxAttempts: string;
  tokenBudget: string;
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
  const seconds = task?.timeoutSeconds ?? secondsIn.days;
  const unit = (Object.keys(secondsIn) as Unit[]).find((each) => seconds % secondsIn[each] === 0) ?? "seconds";
  return {
    title: task?.title ?? "",
    botId: task?.bot.id ?? "",
    project: task?.project ?? "",
    instructions: task?.document.currentVersion.content ?? "",
    prompts: task?.initialPretasks.map((text, index) => ({ id: `${index}`, text })) ?? [],
    plan: planOf(task?.schedule ?? null),
    description: task?.description ?? "",
    worktree: task?.worktree ?? false,
    timeout: { amount: `${seconds / secondsIn[unit]}`, unit },
    maxAttempts: `${task?.maxAttempts ?? 3}`,
    tokenBudget: `${task?.tokenBudget ?? ""}`,
  };
}

/** Drops the prompts that were added but left empty. */
export const written = (prompts: Prompt[]): Prompt[] => prompts.filter(({ text }) => text.trim() !== "");

export function settingsOf(values: Values): CreateTaskInput & UpdateTaskInput {
  return {
    title: values.title.trim(),
    botId: values.botId,
    project: values.project.trim() || null,
    initialPretasks: written(values.prompts).map(({ text }) => text),
    schedule: scheduleOf(values.plan),
    description: values.description || null,
    worktree: values.worktree,
    timeoutSeconds: Math.round(Number(values.timeout.amount) * secondsIn[values.timeout.unit]),
    maxAttempts: Number(values.maxAttempts),
    tokenBudget: values.tokenBudget === "" ? null : Number(values.tokenBudget),
  };
}

/** Returns the entries of one object that differ from another's. */
export function differences<Shape extends object>(before: Shape, after: Partial<Shape>): Partial<Shape> {
  const differs = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Shape]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Shape>;
}
