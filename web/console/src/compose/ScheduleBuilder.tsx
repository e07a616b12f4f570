import { CalendarOff } from "lucide-react";
import type { ReactNode } from "react";
import { reasonFor } from "../api/errors";
import type { ComposeTaskFragment } from "../api/generated";
import { Notice } from "../ui/Badge";
import { Field, Segments } from "../ui/Field";
import { Section } from "../ui/Page";
import styles from "./compose.module.css";
import { NextRuns, usePreview } from "./NextRuns";
import { type Plan, planOf, scheduleOf } from "./schedule";
import type { Part } from "./values";
import { ZoneSelect } from "./ZoneSelect";

const kinds = { NONE: "None", ONCE: "Once", DAILY: "Daily", WEEKLY: "Weekly", MONTHLY: "Monthly", CRON: "Cron" };
const weekdays = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const monthDays = Array.from({ length: 31 }, (_, index) => index + 1);

export function ScheduleBuilder({
  values: { plan },
  onChange,
  error,
  saved,
}: Part & { saved: ComposeTaskFragment["schedule"] }): ReactNode {
  const { kind, timezone } = plan;
  const schedule = scheduleOf(plan);
  const savedPlan = planOf(saved);
  const sameTimes =
    JSON.stringify(schedule) ===
    JSON.stringify(scheduleOf({ ...savedPlan, overlap: plan.overlap, missed: plan.missed }));
  const passed = sameTimes && Boolean(saved?.at && Date.parse(saved.at) < Date.now());
  const preview = usePreview(passed ? null : schedule);
  const set = (changed: Partial<Plan>): void => onChange({ plan: { ...plan, ...changed } });
  const reason = (field: string): string | undefined =>
    reasonFor(error, `schedule.${field}`) ?? reasonFor(preview.error, `schedule.${field}`);

  return (
    <Section title="Schedule" hint={kind === "NONE" ? "It runs only when someone starts it." : "It starts by itself."}>
      <div className={styles.kinds}>
        <Segments label="Repeat" value={kind} options={kinds} onChange={(picked) => set({ kind: picked })} />
      </div>
      {schedule && saved && !saved.enabled && sameTimes && !passed && (
        <Notice icon={CalendarOff}>This schedule is off. Saving it with other times turns it on.</Notice>
      )}
      {schedule && (
        <div className={styles.schedule}>
          <div className={styles.stack}>
            <div className={styles.fields}>
              {kind === "WEEKLY" && (
                <Field label="Day of the week">
                  <select value={plan.dayOfWeek} onChange={({ target }) => set({ dayOfWeek: Number(target.value) })}>
                    {[1, 2, 3, 4, 5, 6, 0].map((day) => (
                      <option key={day} value={day}>
                        {weekdays[day]}
                      </option>
                    ))}
                  </select>
                </Field>
              )}
              {kind === "MONTHLY" && (
                <Field
                  label="Day of the month"
                  hint={plan.dayOfMonth > 28 ? "Or a shorter month's last day." : undefined}
                >
                  <select value={plan.dayOfMonth} onChange={({ target }) => set({ dayOfMonth: Number(target.value) })}>
                    {monthDays.map((day) => (
                      <option key={day}>{day}</option>
                    ))}
                  </select>
                </Field>
              )}
              {kind === "ONCE" ? (
                <Field label="Date and time" error={reason("at")}>
                  <input
                    type="datetime-local"
                    required
                    max="9999-12-29T23:59"
                    value={plan.clock}
                    onChange={({ target }) => set({ clock: target.value, at: null })}
                  />
                </Field>
              ) : kind === "CRON" ? (
                <Field
                  label="Cron expression"
                  hint="Minute, hour, day of the month, month, day of the week."
                  error={reason("cron")}
                >
                  <input
                    className={styles.cron}
                    required
                    autoCapitalize="none"
                    spellCheck={false}
                    value={plan.cron}
                    onChange={({ target }) => set({ cron: target.value })}
                  />
                </Field>
              ) : (
                <Field label="Time" error={reason("time")}>
                  <input
                    type="time"
                    required
                    value={plan.time}
                    onChange={({ target }) => set({ time: target.value })}
                  />
                </Field>
              )}
            </div>
            <Field label="Time zone" error={reason("timezone")}>
              <ZoneSelect value={timezone} onChange={(zone) => set({ timezone: zone, at: null })} />
            </Field>
            <div className={styles.fields}>
              <Field label="If it is still running">
                <select
                  value={plan.overlap}
                  onChange={({ target }) => set({ overlap: target.value as Plan["overlap"] })}
                >
                  <option value="SKIP">Skip the new run</option>
                  <option value="QUEUE">Run when it is done</option>
                </select>
              </Field>
              <Field label="After an outage">
                <select value={plan.missed} onChange={({ target }) => set({ missed: target.value as Plan["missed"] })}>
                  <option value="RUN_ONCE">Run once to catch up</option>
                  <option value="SKIP">Skip the missed runs</option>
                </select>
              </Field>
            </div>
          </div>
          <NextRuns preview={preview} timezone={timezone} passed={passed} />
        </div>
      )}
    </Section>
  );
}
