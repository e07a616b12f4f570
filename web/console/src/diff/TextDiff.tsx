import { Fragment, type ReactNode, useMemo, useState } from "react";
import { Button } from "../ui/Button";
import { count } from "../ui/format";
import { HunkHeader, UnifiedLine } from "./Lines";
import styles from "./Lines.module.css";
import { parse } from "./parse";

const linesAtATime = 2000;

/** Shows one unified patch of prose, which flows in the page with its lines wrapped. */
export function TextDiff({ patch }: { patch: string }): ReactNode {
  const { hunks, unreadable } = useMemo(() => parse(patch), [patch]);
  const [shown, setShown] = useState(linesAtATime);
  if (hunks.length === 0)
    return <p className="muted">{unreadable ? "This diff cannot be read." : "Nothing changed."}</p>;
  const lines = hunks.flatMap(({ header, lines }) => lines.map((line, index) => ({ line, header: !index && header })));
  return (
    <>
      <div className={styles.text}>
        {lines.slice(0, shown).map(({ line, header }) => (
          <Fragment key={`${line.oldNumber} ${line.newNumber}`}>
            {header && <HunkHeader text={header} />}
            <UnifiedLine line={line} />
          </Fragment>
        ))}
      </div>
      {lines.length > shown && (
        <Button onClick={() => setShown(shown + linesAtATime)}>
          Show more ({count(lines.length - shown, "line")} left)
        </Button>
      )}
    </>
  );
}
