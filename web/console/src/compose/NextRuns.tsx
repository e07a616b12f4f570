import { type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../api/errors";
import { ComposePreviewDocument, type ScheduleInput } from "../api/generated";
import { useLive } from "../api/live";
import styles from "./compose.module.css";
import { hasPlace } from "./refusal";
import { isFilledIn } from "./schedule";
import { formatIn, localZone } from "./zones";

interface Preview {
  runs?: string[];
  error?: unknown;
  /** Whether the runs are still those of the previous schedule. */
  stale: boolean;
}

const restAfterTyping = 200;

/** Asks the server for a schedule's next runs, after a pause in typing. */
export function usePreview(schedule: ScheduleInput | null): Preview {
  const wanted = schedule && isFilledIn(schedule) ? JSON.stringify(schedule) : null;
  const [asked, setAsked] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(wanted), restAfterTyping);
    return () => clearTimeout(timer);
  }, [wanted]);
  const { data, previous, error } = useLive(
    ComposePreviewDocument,
    { schedule: JSON.parse(asked ?? "{}") },
    { skip: !asked, every: 60_000 },
  );
  if (!wanted) return { stale: false };
  if (error && asked === wanted) return { error, stale: false };
  return { runs: error ? undefined : (data ?? previous)?.previewSchedule, stale: asked !== wanted || !data };
}

const clock = { hour: "numeric", minute: "2-digit" } as const;
const date = { weekday: "short", year: "numeric", month: "short", day: "numeric" } as const;

export function NextRuns({
  preview: { runs, error, stale },
  timezone,
  passed,
}: {
  preview: Preview;
  timezone: string;
  passed: boolean;
}): ReactNode {
  const [day, time] = [formatIn(timezone, date), formatIn(timezone, clock)];
  const local = formatIn(localZone, { ...date, ...clock });
  const first = runs?.[0] && new Date(runs[0]);
  const elsewhere = first && local.format(first) !== formatIn(timezone, { ...date, ...clock }).format(first);
  function reason(): string {
    if (passed) return "None. Its time has passed.";
    if (!error) return stale ? "Working them out…" : "Say when, to see them.";
    return hasPlace(error) ? "None, until the schedule is fixed." : messageOf(error, { besideField: true });
  }
  return (
    <section className={styles.runs} aria-label="Next runs" aria-live="polite" aria-busy={stale}>
      <h3>Next runs</h3>
      {runs ? (
        <ol>
          {runs.map((at) => (
            <li key={at}>
              <time dateTime={at}>
                <span>{day.format(new Date(at))}</span> <span>{time.format(new Date(at))}</span>
              </time>
            </li>
          ))}
        </ol>
      ) : (
        <p className="muted">{reason()}</p>
      )}
      {elsewhere && <p className="muted">By your clock, the first is on {local.format(first)}.</p>}
    </section>
  );
}
