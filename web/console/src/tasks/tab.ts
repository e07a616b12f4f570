import { useEffect, useState } from "react";
import { readOnce } from "../api/client";
import { type TaskGroup, TasksCountsDocument } from "../api/generated";
import { groups, groupsOf } from "./groups";
import type { Conditions } from "./read";
import { readPlace } from "./read";

interface Scene {
  /** The tab that the URL names. */
  slug?: string;
  conditions: Conditions;
  taskId?: string;
}

/**
 * Returns the tab to show, once that is known: the one in the URL, or else the open task's, or else one that is not
 * empty. It is chosen on navigation, and does not change when tasks change status.
 */
export function useTab({ slug, conditions, taskId }: Scene): TaskGroup | undefined {
  const key = JSON.stringify(conditions);
  const named = groups.find((each) => each.slug === slug)?.group;
  const [chosen, setChosen] = useState(named);
  useEffect(() => {
    if (named) return setChosen(named);
    let current = true;
    void fitting({ conditions: JSON.parse(key), taskId })
      .catch((): TaskGroup[] => []) // The list says what is wrong.
      .then((fit) => {
        if (current) setChosen((now) => (now && fit.includes(now) ? now : (fit[0] ?? now ?? "IN_PROGRESS")));
      });
    return () => {
      current = false;
    };
  }, [named, key, taskId]);
  return named ?? chosen;
}

async function fitting({ taskId, conditions: filter }: Scene): Promise<TaskGroup[]> {
  const task = taskId && (await readPlace(taskId));
  if (task) return groupsOf(task);
  const data = await readOnce(TasksCountsDocument, { filter });
  return groups.filter(({ counted }) => data.taskCounts[counted]).map(({ group }) => group);
}
