import { moment } from "../ui/format";

const periods = { "12h": "Last 12 hours", "24h": "Last 24 hours", "3d": "Last 3 days", "7d": "Last 7 days" };
const millisecondsIn: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

export const defaultPeriod = "24h";

export interface Period {
  /** As the URL has it. */
  name: string;
  since: string;
  /** The labels of the periods to choose from, by name. This one is among them. */
  choices: Record<string, string>;
}

/** Reads a period from the URL: a length such as 36h, or the time at which it starts. Anything else is the default. */
export function periodOf(name: string, now: number): Period {
  const [, amount, unit = ""] = /^([1-9]\d{0,3})([mhd])$/.exec(name) ?? [];
  const length = Number(amount) * (millisecondsIn[unit] ?? Number.NaN);
  const start = /^\d{4}-\d\d-\d\dT/.test(name) ? Date.parse(name) : now - length;
  if (Number.isNaN(start)) return periodOf(defaultPeriod, now);
  const since = new Date(start).toISOString();
  return { name, since, choices: name in periods ? periods : { ...periods, [name]: `Since ${moment(since)}` } };
}
