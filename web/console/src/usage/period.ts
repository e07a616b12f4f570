export interface Day {
  /** As the API names it: 2026-03-01. */
  key: string;
  start: Date;
}

export interface Period {
  days: Day[];
  from: string;
  to: string;
  timezone: string;
}

/** Returns the days up to and including today, by the browser's calendar, in which not every day has 24 hours. */
export function lastDays(length: number, now: number): Period {
  const today = new Date(now);
  const startOf = (offset: number): Date => new Date(today.getFullYear(), today.getMonth(), today.getDate() + offset);
  const days = Array.from({ length }, (_, index) => {
    const start = startOf(index + 1 - length);
    const parts = [start.getFullYear(), start.getMonth() + 1, start.getDate()];
    return { key: parts.map((part) => String(part).padStart(2, "0")).join("-"), start };
  });
  return {
    days,
    from: startOf(1 - length).toISOString(),
    to: startOf(1).toISOString(),
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
}
