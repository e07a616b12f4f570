/** Browsers still give these zones under the names that their cities had decades ago. */
const renamed: Record<string, string> = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Buenos_Aires": "America/Argentina/Buenos_Aires",
  "America/Godthab": "America/Nuuk",
  "America/Indianapolis": "America/Indiana/Indianapolis",
  "America/Louisville": "America/Kentucky/Louisville",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Europe/Kiev": "Europe/Kyiv",
  "Pacific/Enderbury": "Pacific/Kanton",
  "Pacific/Ponape": "Pacific/Pohnpei",
  "Pacific/Truk": "Pacific/Chuuk",
};
const presentName = (zone: string): string => renamed[zone] ?? zone;

export const localZone = presentName(Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC");

/** Lists the time zones, always including the given one, because browsers leave out a zone's aliases. */
export function zonesWith(zone: string): string[] {
  return [...new Set(["UTC", localZone, zone, ...Intl.supportedValuesOf("timeZone").map(presentName)])].sort();
}

/** Returns a formatter for a time zone, or for UTC if the browser does not know the zone. */
export function formatIn(timeZone: string, options: Intl.DateTimeFormatOptions, locale?: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat(locale, { ...options, timeZone });
  } catch {
    return new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
  }
}

/** Returns an instant's local time in a zone, in the format of a datetime-local input: 2027-03-01T09:00. */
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

/**
 * Returns the first instant that has a given local time in a zone. A time that a clock change skips uses the offset
 * from before the change.
 */
export function instantOf(clock: string, zone: string): string | null {
  const asUTC = Date.parse(`${clock}Z`);
  if (Number.isNaN(asUTC)) return null;
  const byOffsetAt = (near: number): number => asUTC - (Date.parse(`${clockAt(near, zone)}Z`) - near);
  const [before, after] = [byOffsetAt(asUTC - day), byOffsetAt(asUTC + day)];
  const instant = [before, after].find((each) => !Number.isNaN(each) && clockAt(each, zone) === clock) ?? before;
  return Number.isNaN(instant) ? null : new Date(instant).toISOString();
}
