import type { ReactNode } from "react";
import { Link } from "wouter";
import { FamilyDocument, type FamilyQuery, type OpinionStatus } from "../api/generated";
import { useLive } from "../api/live";
import { RunIcon } from "../tasks/Wait";
import { Badge, statuses, type Tone } from "../ui/Badge";
import { Section } from "../ui/Page";
import styles from "./Family.module.css";

type Child = NonNullable<FamilyQuery["session"]>["children"][number];

const opinions: Record<OpinionStatus, [string, Tone]> = {
  PENDING: ["Being reviewed", "blue"],
  APPROVED: ["Approved", "green"],
  CHANGES_REQUESTED: ["Changes requested", "amber"],
  MISSING: ["No verdict", "red"],
  OUTDATED: ["Changed since its review", "gray"],
};

function stateOf({ status, hasStarted, isMerged }: Child): string {
  if (status === "IN_PROGRESS" && !hasStarted) return "Not started yet";
  return statuses[status].label + (isMerged ? ", merged" : "");
}

/** The tasks that work for a session: its children and its reviewer. Without any, it shows nothing. */
export function Family({ sessionId, taskId }: { sessionId: string; taskId: string }): ReactNode {
  const query = useLive(
    FamilyDocument,
    { id: sessionId },
    {
      on: ({ type, taskId: about }): boolean =>
        type === "TaskCreated" ||
        (/^(Task|Execution)/.test(type) && (about === taskId || children.some(({ id }) => id === about))),
    },
  );
  const children: Child[] = query.data?.session?.children ?? [];
  const opinion = query.data?.session?.secondOpinion;
  return (
    <>
      {children.length > 0 && (
        <Section title="Child tasks">
          <ul className={styles.rows}>
            {children.map((child) => (
              <li key={child.id}>
                <RunIcon look={statuses[child.status]} waits={!child.hasStarted} />
                <Link className="truncate" to={`/tasks/${child.id}`}>
                  {child.title}
                </Link>
                <span className="muted">{stateOf(child)}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {opinion && (
        <Section title="Second opinion">
          <p className={styles.opinion}>
            <Badge tone={opinions[opinion.status][1]}>{opinions[opinion.status][0]}</Badge>
            {opinion.task && <Link to={`/tasks/${opinion.task.id}`}>The reviewer's task</Link>}
          </p>
        </Section>
      )}
    </>
  );
}
