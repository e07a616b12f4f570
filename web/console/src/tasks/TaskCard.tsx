import { CalendarClock, CalendarOff } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Link } from "wouter";
import type { TaskGroup } from "../api/generated";
import { lookOf } from "../checks/result";
import { Badge, type Look, LookBadge, statuses } from "../ui/Badge";
import { Time } from "../ui/Time";
import type { Row } from "./read";
import { TaskActions } from "./TaskActions";
import styles from "./TaskCard.module.css";
import { activityOf, TaskFacts } from "./TaskFacts";
import { RunIcon } from "./Wait";

/** Where a card's badges and buttons take a line of their own. TaskCard.module.css has the same width. */
export const stacked = "(width < 1000px)";

export function cardHeight(group: TaskGroup, isStacked: boolean, hasButtons: boolean): number {
  const words = group === "IN_PROGRESS" ? 84 : 64;
  return isStacked ? words + (hasButtons ? 42 : 30) : words;
}

interface Props {
  row: Row;
  /**
   * The tab that the card is in. A finished task that will run again is in two tabs, and each shows the facts that
   * are relevant to it.
   */
  group: TaskGroup;
  height: number;
  to: string;
  open: boolean;
  showsBot: boolean;
  /** It is undefined unless the person is selecting tasks. */
  selected: boolean | undefined;
  onToggle: (taskId: string) => void;
  onFocus: (taskId: string) => void;
}

export const TaskCard = memo(function TaskCard(props: Props): ReactNode {
  const { row, group, height, to, open, showsBot, selected, onToggle, onFocus } = props;
  const { task } = row;
  return (
    <article
      className={styles.card}
      style={{ height }}
      data-group={group}
      aria-label={task.title}
      onFocus={() => onFocus(task.id)}
    >
      {selected !== undefined ? (
        <label className={styles.select}>
          <input
            type="checkbox"
            aria-label={`Select ${task.title}`}
            checked={selected}
            onChange={() => onToggle(task.id)}
          />
        </label>
      ) : (
        <RunIcon
          look={group === "UPCOMING" ? statuses.UPCOMING : lookOfTask(task)}
          waits={Boolean(task.currentExecution?.waitingFor)}
        />
      )}
      <div className={styles.head}>
        <Link to={to} className={styles.title} data-task={task.id} aria-current={open || undefined}>
          {task.title}
        </Link>
        <div className={styles.tags}>
          <Badges task={task} group={group} />
          {showsBot && <span className={styles.bot}>{task.bot.name}</span>}
        </div>
      </div>
      {group === "IN_PROGRESS" && <p className={styles.activity}>{activityOf(task)}</p>}
      <p className={styles.facts}>
        <TaskFacts row={row} group={group} />
      </p>
      <div className={styles.actions}>
        <TaskActions task={task} />
      </div>
    </article>
  );
});

/** A task shows its latest prompt's result. An undo that a person asked for leaves the task's status as it was. */
function lookOfTask({ status, currentExecution: run }: Row["task"]): Look {
  return run?.status === status && (!run.reverts || run.continues) ? lookOf(run) : statuses[status];
}

function Badges({ task, group }: { task: Row["task"]; group: TaskGroup }): ReactNode {
  const { schedule, status, nextRunAt } = task;
  const look = lookOfTask(task);
  if (group === "UPCOMING") {
    if (!schedule) return null;
    return (
      <>
        {(status === "FAILED" || status === "TIMEOUT") && <LookBadge look={look} />}
        <Badge tone={schedule.enabled ? "blue" : "gray"} icon={schedule.enabled ? CalendarClock : CalendarOff}>
          {schedule.description}
        </Badge>
      </>
    );
  }
  return (
    <>
      {status !== "IN_PROGRESS" && look !== statuses.COMPLETED && <LookBadge look={look} />}
      {group === "FINISHED" && nextRunAt && (
        <Badge tone="blue" icon={CalendarClock} title={schedule?.description}>
          Next <Time at={nextRunAt} />
        </Badge>
      )}
    </>
  );
}
