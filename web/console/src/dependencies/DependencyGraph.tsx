import type { ReactNode } from "react";
import { Link } from "wouter";
import { DependencyGraphDocument, type GraphTaskFragment } from "../api/generated";
import { useLive } from "../api/live";
import { RunIcon } from "../tasks/Wait";
import { statuses } from "../ui/Badge";
import { Section } from "../ui/Page";
import styles from "./Dependencies.module.css";
import { layOut, type Placed } from "./layout";

// These are in pixels.
const rowHeight = 34;
const iconSize = 16;
const widestIndent = 26;
const allIndents = 150;

/** The tasks that are connected to one by waiting for each other, with their statuses. Without any, it shows nothing. */
export function DependencyGraph({ taskId }: { taskId: string }): ReactNode {
  const query = useLive(
    DependencyGraphDocument,
    { id: taskId },
    {
      // A new or edited task may have joined the graph.
      on: ({ type, taskId: about }): boolean =>
        type === "TaskCreated" ||
        type === "TaskUpdated" ||
        (tasks.length > 1 && /^(Task|Execution)/.test(type) && tasks.some(({ id }) => id === about)),
    },
  );
  const tasks: GraphTaskFragment[] = query.data?.task?.dependencyGraph ?? [];
  if (tasks.length < 2) return null;

  const placed = layOut(tasks);
  const rows = [...placed.values()];
  const indent = Math.min(widestIndent, allIndents / Math.max(...rows.map(({ column }) => column)));
  const awaitedBy = ({ node }: Placed<GraphTaskFragment>): Placed<GraphTaskFragment>[] =>
    node.after.flatMap((id) => placed.get(id) ?? []);
  const edge = (from: Placed<GraphTaskFragment>, to: Placed<GraphTaskFragment>): string =>
    `M${from.column * indent + iconSize / 2} ${(from.row + 0.5) * rowHeight + iconSize / 2 + 2}` +
    `V${(to.row + 0.5) * rowHeight - 6}q0 6 6 6H${to.column * indent - 3}`;
  return (
    <Section title="Dependencies">
      <div className={styles.graph}>
        <svg aria-hidden="true">
          {rows.flatMap((to) =>
            awaitedBy(to).map((from) => <path key={from.node.id + to.node.id} d={edge(from, to)} />),
          )}
        </svg>
        <ol aria-label="Tasks, each below those that it waits for">
          {rows.map((row) => {
            const { id, title, status, currentExecution } = row.node;
            const waits = Boolean(currentExecution?.waitingFor);
            const titles = awaitedBy(row).map(({ node }) => node.title);
            return (
              <li key={id} style={{ height: rowHeight, marginLeft: row.column * indent }}>
                <RunIcon look={statuses[status]} waits={waits} />
                <Link
                  to={`/tasks/${id}`}
                  className="truncate"
                  aria-current={id === taskId ? "page" : undefined}
                  title={titles.length > 0 ? `After ${titles.join(", ")}` : undefined}
                >
                  {title}
                </Link>
                <span className="muted">{waits ? "Waiting" : statuses[status].label}</span>
              </li>
            );
          })}
        </ol>
      </div>
    </Section>
  );
}
