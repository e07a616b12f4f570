import type { ComposeTaskFragment, Frequency, MissedRunPolicy, OverlapPolicy, ScheduleInput } from "../api/generated";
import { clockAt, instantOf, localZone } from "./zones";

/** A schedule as the form holds it. Every kind's fields are kept, so that trying another kind loses nothing. */
export interface Plan {
  kind: "NONE" | "ONCE" | Frequency | "CRON";
  time: string;
  dayOfWeek: number;
  dayOfMonth: number;
  cron: string;
  /** The time of the single run, as local time in the chosen zone. */
  clock: string;
  /**
   * The time of the single run as it was saved, which may have seconds. It is used until the time or the zone is
   * edited.
   */
  at: string | null;
  timezone: string;
  overlap: OverlapPolicy;
  missed: MissedRunPolicy;
}

export function planOf(schedule: ComposeTaskFragment["schedule"]): Plan {
  const timezone = schedule?.timezone ?? localZone;
  const tomorrow = `${clockAt(Date.now() + 86_400_000, timezone).slice(0, 10)}T09:00`;
  return {
    kind: !schedule ? "NONE" : schedule.cron ? "CRON" : (schedule.frequency ?? "ONCE"),
    time: schedule?.time ?? "09:00",
    dayOfWeek: schedule?.dayOfWeek ?? 1,
    dayOfMonth: schedule?.dayOfMonth ?? 1,
    cron: schedule?.cron ?? "0 9 * * mon-fri",
    clock: schedule?.at ? clockAt(Date.parse(schedule.at), timezone) : tomorrow,
    at: schedule?.at ?? null,
    timezone,
    overlap: schedule?.overlap ?? "SKIP",
    missed: schedule?.missed ?? "RUN_ONCE",
  };
}

export function scheduleOf(plan: Plan): ScheduleInput | null {
  const { kind, time, timezone, overlap, missed } = plan;
  const common = { timezone, overlap, missed };
  switch (kind) {
    case "NONE":
      return null;
    case "ONCE":
      return { ...common, at: plan.at ?? instantOf(plan.clock, timezone) };
    case "CRON":
      return { ...common, cron: plan.cron };
    case "DAILY":
      return { ...common, frequency: kind, time };
    case "WEEKLY":
      return { ...common, frequency: kind, time, dayOfWeek: plan.dayOfWeek };
    case "MONTHLY":
      return { ...common, frequency: kind, time, dayOfMonth: plan.dayOfMonth };
  }
}

/** Returns true if a schedule is complete enough for the server to validate. */
export const isFilledIn = (schedule: ScheduleInput): boolean =>
  Boolean(schedule.at || schedule.time || schedule.cron?.trim());
