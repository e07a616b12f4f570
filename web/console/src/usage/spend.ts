import type { UsageSpendFragment } from "../api/generated";
import { count, dollars, number, short } from "../ui/format";

export type Row = UsageSpendFragment;

export interface Spend {
  executions: number;
  unpriced: number;
  /** The sum of the next four. Cache reads are not among them. */
  tokens: number;
  input: number;
  output: number;
  cacheWrites: number;
  /** Tokens that were reported on steps alone, which do not say of what kind they are. */
  other: number;
  cacheReads: number;
  cost: number;
}

export function spendOf(rows: Row[]): Spend {
  const sum = (of: (row: Row) => number): number => rows.reduce((total, row) => total + of(row), 0);
  const tokens = sum((row) => row.tokenUsage);
  const input = sum((row) => row.usage.inputTokens);
  const output = sum((row) => row.usage.outputTokens);
  const cacheWrites = sum((row) => row.usage.cacheWriteTokens);
  return {
    executions: sum((row) => row.executions),
    unpriced: sum((row) => row.unpricedExecutions),
    tokens,
    input,
    output,
    cacheWrites,
    other: Math.max(tokens - input - output - cacheWrites, 0),
    cacheReads: sum((row) => row.usage.cacheReadTokens),
    cost: sum((row) => row.usage.costUsd ?? 0),
  };
}

/** Formats a cost. If no execution reported one, the cost is unknown, not zero. */
export function costOf({ cost, executions, unpriced }: Spend): string {
  return executions > 0 && unpriced === executions ? "No price" : dollars(cost);
}

export type Measure = "tokens" | "cost";

export interface Series {
  key: keyof Spend;
  label: string;
  color: string;
}

interface Drawing {
  /** The parts of a bar, from the bottom up. */
  series: Series[];
  /** The minimum range of an axis, so that no two tick labels are the same. */
  leastSpan: number;
  mark: (value: number) => string;
}

export const measures: Record<Measure, Drawing> = {
  tokens: {
    series: [
      { key: "input", label: "Input", color: "var(--accent-solid)" },
      { key: "output", label: "Output", color: "var(--teal)" },
      { key: "cacheWrites", label: "Cache writes", color: "color-mix(in srgb, var(--accent) 45%, var(--surface))" },
      { key: "other", label: "Other", color: "color-mix(in srgb, var(--gray) 70%, var(--surface))" },
    ],
    leastSpan: 4,
    mark: short,
  },
  cost: {
    series: [{ key: "cost", label: "Cost", color: "var(--accent-solid)" }],
    leastSpan: 0.04,
    mark: (value) => dollars(value).replace(/\.00$/, ""),
  },
};

/** Describes all the usage in words, for people who cannot see its bar. */
export function describe(spend: Spend): string {
  if (spend.executions === 0) return "no executions";
  const kinds = measures.tokens.series
    .filter(({ key }) => spend[key] > 0)
    .map(({ key, label }) => `${number(spend[key])} ${label.toLowerCase()}`);
  return [
    count(spend.tokens, "token") + (kinds.length > 0 ? ` (${kinds.join(", ")})` : ""),
    count(spend.cacheReads, "cache read"),
    costOf(spend),
    count(spend.executions, "execution") + (spend.unpriced > 0 ? ` (${number(spend.unpriced)} with no price)` : ""),
  ].join(", ");
}
