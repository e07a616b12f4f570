const exact = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** 12,345 */
export const number = (value: number): string => exact.format(value);

/** 12.3K */
export const short = (value: number): string => compact.format(value);

/** 1 file, 2 files */
export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** 12.3K tokens */
export const tokens = (value: number): string => `${short(value)} token${value === 1 ? "" : "s"}`;

export function dollars(value: number): string {
  return value > 0 && value < 0.005 ? "<$0.01" : value.toLocaleString("en", { style: "currency", currency: "USD" });
}

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 3);
  return `${Number((size / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** 45s, 3m 20s, 2h 5m, 1d 4h */
export function duration(seconds: number): string {
  const whole = Math.max(Math.floor(seconds), 0);
  const parts = [
    [Math.floor(whole / 86400), "d"],
    [Math.floor(whole / 3600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "m"],
    [whole % 60, "s"],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return "0s";
  return parts
    .slice(first, first + 2)
    .filter(([amount]) => amount > 0)
    .map((part) => part.join(""))
    .join(" ");
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dayWithYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const nearDays: Record<number, string> = { [-1]: "yesterday ", 0: "", 1: "tomorrow " };

/**
 * Formats a time in the reader's time zone, with as much of the date as is needed: 14:05, yesterday 14:05, Mar 3,
 * 14:05.
 */
export function moment(iso: string, now: number = Date.now()): string {
  const [then, today] = [new Date(iso), new Date(now)];
  const midnight = (date: Date): number => new Date(date).setHours(0, 0, 0, 0);
  const near = nearDays[Math.round((midnight(then) - midnight(today)) / 86_400_000)];
  const date = near ?? `${(then.getFullYear() === today.getFullYear() ? day : dayWithYear).format(then)}, `;
  return date + clock.format(then);
}

/** Reads a number input that may be left empty. */
export const numberOrNull = (typed: string): number | null => (typed === "" ? null : Number(typed));
