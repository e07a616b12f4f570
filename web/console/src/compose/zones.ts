export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";

/** Lists the time zones, with one that must be among them: a browser leaves out the other names that a zone has. */
export function zonesWith(zone: string): string[] {
  return [...new Set(["UTC", localZone, zone, ...Intl.supportedValuesOf("timeZone")])].sort();
}

/** Returns a format by a zone's clock, or by UTC if the zone is newer than the browser. */
export function formatIn(timeZone: string, options: Intl.DateTimeFormatOptions, locale?: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat(locale, { ...options, timeZone });
  } catch {
    return new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
  }
}

/** Returns what a zone's clock shows at an instant, as a datetime-local input takes it: 2027-03-01T09:00. */
export function clockAt(instant: number, zone: string): string {
  const two = "2-digit";
  const format = formatIn(
    zone,
    { year: "numeric", month: two, day: two, hour: two, minute: two, hourCycle: "h23" },
    "en",
  );
  const part = Object.fromEntries(format.formatToParts(instant).map(({ type, value }) => [type, value]));
  return `${part.year?.padStart(4, "0")}-${part.month}-${part.day}T${part.hour}:${part.minute}`;
}

const day = 86_400_000;

/** Returns when a zone's clock first shows a time. One that a clock change skips is read by the clock from before it. */
export function instantOf(clock: string, zone: string): string | null {
  const asUTC = Date.parse(`${clock}Z`);
  if (Number.isNaN(asUTC)) return null;
  const byOffsetAt = (near: number): number => asUTC - (Date.parse(`${clockAt(near, zone)}Z`) - near);
  const [before, after] = [byOffsetAt(asUTC - day), byOffsetAt(asUTC + day)];
  const instant = [before, after].find((each) => !Number.isNaN(each) && clockAt(each, zone) === clock) ?? before;
  return Number.isNaN(instant) ? null : new Date(instant).toISOString();
}
