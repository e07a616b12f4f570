import { ChartColumn } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Change } from "../api/feed";
import { UsageReportDocument, type UsageReportQuery } from "../api/generated";
import { useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { Segments } from "../ui/Field";
import { Page, Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { useNow } from "../ui/Time";
import { DayChart } from "./DayChart";
import { lastDays, type Period } from "./period";
import { Ranking } from "./Ranking";
import { type Measure, spendOf } from "./spend";
import { Totals } from "./Totals";
import styles from "./Usage.module.css";

const ranges = { "7": "7 days", "30": "30 days", "90": "90 days" };
type Range = keyof typeof ranges;

// A running execution's usage changes too often to refetch on each report, so it is polled.
const changesUsage = ({ type }: Change): boolean => type === "ExecutionFinished" || type === "ExecutionClaimed";

export default function UsagePage(): ReactNode {
  const { params, replace } = useAddress();
  const range = (Object.keys(ranges) as Range[]).find((each) => each === params.get("days")) ?? "30";
  const measure: Measure = params.get("show") === "cost" ? "cost" : "tokens";
  const choose = (name: string) => (value: string) => replace({ [name]: value });

  const period = lastDays(Number(range), useNow(60_000));
  const { from, to, timezone } = period;
  const query = useLive(UsageReportDocument, { from, to, timezone }, { on: changesUsage, every: 30_000 });

  // While another range loads, the last one stays in view, with its own days.
  const [last, setLast] = useState<{ report: UsageReportQuery; period: Period }>();
  if (query.data && (query.data !== last?.report || from !== last.period.from)) setLast({ report: query.data, period });
  const shown = query.data || !query.error ? last : undefined;

  return (
    <Page
      title="Usage"
      layout="wide"
      actions={<Segments label="Range" value={range} options={ranges} onChange={choose("days")} />}
    >
      {shown ? (
        <div className={styles.report} aria-busy={!query.data}>
          <Report {...shown} measure={measure} onMeasure={choose("show")} />
        </div>
      ) : (
        <Pending query={query} />
      )}
    </Page>
  );
}

function Report({
  report,
  period,
  measure,
  onMeasure,
}: {
  report: UsageReportQuery;
  period: Period;
  measure: Measure;
  onMeasure: (measure: Measure) => void;
}): ReactNode {
  if (report.days.length === 0) {
    return (
      <Empty icon={ChartColumn} title={`Nothing ran in the last ${period.days.length} days`}>
        Tokens and cost show here once a bot works on a task.
      </Empty>
    );
  }
  const days = period.days.map((day) => ({ ...day, spend: spendOf(report.days.filter(({ key }) => key === day.key)) }));
  return (
    <>
      <Totals spend={spendOf(report.days)} days={days.length} />
      <Section
        title="By day"
        hint={`When executions began (${period.timezone.replaceAll("_", " ")}).`}
        actions={
          <Segments label="Show" value={measure} options={{ tokens: "Tokens", cost: "Cost" }} onChange={onMeasure} />
        }
      >
        <DayChart key={days.length} days={days} measure={measure} />
      </Section>
      <div className={styles.rankings}>
        <Ranking title="By bot" rows={report.bots} measure={measure} under="/bots/" />
        <Ranking title="By task" rows={report.tasks} measure={measure} under="/tasks/" />
        <Ranking title="By person" rows={report.people} measure={measure} under="/tasks?person=" />
        <Ranking title="By project" rows={report.projects} measure={measure} under="/tasks?project=" />
      </div>
    </>
  );
}
