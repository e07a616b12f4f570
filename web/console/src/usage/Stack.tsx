import type { ReactNode } from "react";
import { type Measure, measures, type Spend } from "./spend";

/** The coloured parts of one bar, which share out the flex box that holds them. */
export function Stack({ spend, measure }: { spend: Spend; measure: Measure }): ReactNode {
  return measures[measure].series.map(
    ({ key, color }) =>
      spend[key] > 0 && <span key={key} style={{ flex: spend[key] / spend[measure], background: color }} />,
  );
}
