import { Check, ChevronDown, CircleDashed, CircleHelp, LoaderCircle, Minus, TriangleAlert, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { messageOf } from "../api/errors";
import { type CheckFieldsFragment, CheckOutputsDocument, type CheckStatus } from "../api/generated";
import { useUncached } from "../api/pages";
import { straighten } from "../task/question/Visible";
import type { Look } from "../ui/Badge";
import { duration } from "../ui/format";
import styles from "./Checks.module.css";
import { isAtFault } from "./result";

const looks: Record<CheckStatus, Look> = {
  PENDING: { label: "to run", tone: "gray", icon: CircleDashed },
  RUNNING: { label: "running", tone: "blue", icon: LoaderCircle },
  PASSED: { label: "passed", tone: "green", icon: Check },
  FAILED: { label: "failed", tone: "red", icon: X },
  ERROR: { label: "could not run", tone: "red", icon: CircleHelp },
  SKIPPED: { label: "skipped", tone: "gray", icon: Minus },
};

function lookOfCheck({ status, wasFailing, isFlaky }: CheckFieldsFragment): Look {
  if (status === "FAILED" && wasFailing) return { label: "already failing", tone: "amber", icon: TriangleAlert };
  return isFlaky ? { label: "passed, flaky", tone: "amber", icon: Check } : looks[status];
}

interface Props {
  executionId: string;
  checks: CheckFieldsFragment[];
  /** Whether to show the end of a failed check's output without being asked. */
  showsFailures: boolean;
}

/** An execution's checks. Each is a button that shows its whole output. */
export function Checks({ executionId, checks, showsFailures }: Props): ReactNode {
  const [opened, setOpened] = useState<string>();
  if (checks.length === 0) return null;
  const shown = checks.filter((check) => check.name === opened || (showsFailures && isAtFault(check)));
  return (
    <div className={styles.stack}>
      <ul className={styles.checks} aria-label="Checks">
        {checks.map((check) => {
          const { label, tone, icon: Icon } = lookOfCheck(check);
          return (
            <li key={check.name}>
              <button
                type="button"
                data-tone={tone}
                aria-expanded={check.name === opened}
                onClick={() => setOpened(check.name === opened ? undefined : check.name)}
              >
                <Icon className={check.status === "RUNNING" ? "spin" : undefined} />
                <b className="truncate">{check.name}</b> {label}
                <ChevronDown />
              </button>
            </li>
          );
        })}
      </ul>
      {shown.length > 0 && <Outputs executionId={executionId} checks={shown} opened={opened} />}
    </div>
  );
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with an escape
const colourCodes = /\u001b\[[\d;?]*[A-Za-z]/g;

const lastLines = (output: string): string => output.slice(-800).toWellFormed().split("\n").slice(-8).join("\n");

/** Outputs are large, so they are read only while they are shown. */
function Outputs({ executionId, checks, opened }: Omit<Props, "showsFailures"> & { opened?: string }): ReactNode {
  const { data, error } = useUncached(
    CheckOutputsDocument,
    { id: executionId },
    { on: (change) => change.type === "CheckUpdated" && change.executionId === executionId },
  );
  if (!data) {
    return (
      <p className="muted" role={error ? "alert" : "status"} aria-busy={!error}>
        {error ? messageOf(error) : "Loading the output…"}
      </p>
    );
  }
  return checks.map(({ name, durationMillis }) => {
    const { command, output = "" } = data.execution?.checks.find((check) => check.name === name) ?? {};
    const whole = straighten(output.replace(colourCodes, "")).trimEnd();
    const text = name === opened ? whole : lastLines(whole);
    return (
      <figure key={name} className={styles.output} aria-label={`Output of ${name}`}>
        <figcaption>
          <code>{command ? `$ ${straighten(command)}` : name}</code>
          {durationMillis !== null && <span>{durationMillis < 1000 ? "<1s" : duration(durationMillis / 1000)}</span>}
        </figcaption>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <div tabIndex={0}>
          <pre>{text === whole ? whole || "No output." : `…\n${text}`}</pre>
        </div>
      </figure>
    );
  });
}
