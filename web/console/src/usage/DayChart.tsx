import { scaleLinear } from "d3-scale";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useId, useState } from "react";
import { number } from "../ui/format";
import styles from "./DayChart.module.css";
import type { Day } from "./period";
import { Stack } from "./Stack";
import { costOf, describe, type Measure, measures, type Spend } from "./spend";

type Bar = Day & { spend: Spend };

const shortDate = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const longDate = new Intl.DateTimeFormat(undefined, { weekday: "short", month: "short", day: "numeric" });

/** A bar for each day. It is one stop for the Tab key, and the arrow keys or a pointer pick the day to read. */
export function DayChart({ days, measure }: { days: Bar[]; measure: Measure }): ReactNode {
  const id = useId();
  const [picked, setPicked] = useState<number>();
  const { series, leastSpan, mark } = measures[measure];
  const height = scaleLinear([0, Math.max(leastSpan, ...days.map(({ spend }) => spend[measure]))], [0, 100]).nice(4);
  const last = days.length - 1;
  const datedEvery = days.length <= 7 ? 1 : days.length <= 30 ? 7 : 21;
  const pick = (index: number): void => setPicked(Math.min(Math.max(index, 0), last));
  const day = picked === undefined ? undefined : days[picked];

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") setPicked(undefined);
    const at = picked ?? last;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 7, PageDown: at + 7, Home: 0, End: last }[
      event.key
    ];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    pick(to);
  }

  function onPointer(event: PointerEvent): void {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    pick(Math.floor(((event.clientX - left) / width) * days.length));
  }

  return (
    <div className={styles.chart}>
      <div className={styles.plot}>
        {height.ticks(4).map((tick) => (
          <div key={tick} className={styles.rule} style={{ bottom: `${height(tick)}%` }} aria-hidden>
            <span>{mark(tick)}</span>
          </div>
        ))}
        <div
          className={styles.days}
          role="listbox"
          tabIndex={0}
          aria-label={measure === "cost" ? "Cost by day" : "Tokens by day"}
          aria-orientation="horizontal"
          aria-activedescendant={day && id + day.key}
          onKeyDown={onKeyDown}
          onFocus={() => setPicked((now) => now ?? last)}
          onBlur={() => setPicked(undefined)}
          onPointerDown={onPointer}
          onPointerMove={onPointer}
          onPointerLeave={(event) => event.pointerType === "mouse" && setPicked(undefined)}
        >
          {days.map(({ key, start, spend }, index) => (
            // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus, and names its active option
            <div
              key={key}
              id={id + key}
              role="option"
              aria-selected={index === picked}
              aria-label={`${longDate.format(start)}: ${describe(spend)}`}
            >
              {spend[measure] > 0 && (
                <span className={styles.bar} style={{ height: `${height(spend[measure])}%` }}>
                  <Stack spend={spend} measure={measure} />
                </span>
              )}
              {(last - index) % datedEvery === 0 && <span className={styles.date}>{shortDate.format(start)}</span>}
            </div>
          ))}
        </div>
        {day && <Readout day={day} measure={measure} place={days.indexOf(day)} among={days.length} />}
      </div>
      <ul className={styles.legend} aria-hidden>
        {series
          .filter(({ key }) => key !== "other" || days.some(({ spend }) => spend.other > 0))
          .map(({ key, label, color }) => (
            <li key={key}>
              <i style={{ background: color }} />
              {label}
            </li>
          ))}
      </ul>
    </div>
  );
}

/** The figures of one day, on whichever side of its bar has more room. */
function Readout(props: { day: Bar; measure: Measure; place: number; among: number }): ReactNode {
  const { day, measure, place, among } = props;
  const { spend } = day;
  const kinds = measure === "tokens" ? measures.tokens.series.filter(({ key }) => spend[key] > 0) : [];
  const lines: { label: string; value: string; color?: string }[] = [
    { label: "Tokens", value: number(spend.tokens) },
    ...kinds.map(({ key, label, color }) => ({ label, color, value: number(spend[key]) })),
    { label: "Cache reads", value: number(spend.cacheReads) },
    { label: "Cost", value: costOf(spend) },
    { label: "Executions", value: number(spend.executions) },
    ...(spend.unpriced > 0 ? [{ label: "With no price", value: number(spend.unpriced) }] : []),
  ];
  const [side, passed] = place < among / 2 ? ["left", place + 1] : ["right", among - place];
  return (
    <div
      className={styles.readout}
      style={{ [side]: `min(${(100 * passed) / among}% + 8px, 100% - var(--width))` }}
      aria-hidden
    >
      <strong>{longDate.format(day.start)}</strong>
      {spend.executions === 0 && <p>No executions</p>}
      {spend.executions > 0 &&
        lines.map(({ label, value, color }) => (
          <p key={label}>
            {color && <i style={{ background: color }} />}
            {label}
            <span>{value}</span>
          </p>
        ))}
    </div>
  );
}
