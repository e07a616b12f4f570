import { CalendarClock, CircleCheck, Coffee, ListChecks, ListFilter, Plus, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { lazy, Suspense, useCallback, useState } from "react";
import { useViewer } from "../account/viewer";
import type { TaskFilter } from "../api/generated";
import { TasksCountsDocument } from "../api/generated";
import { useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { Button, ButtonLink } from "../ui/Button";
import { SearchBox } from "../ui/SearchBox";
import { Empty, Loading, Pending } from "../ui/States";
import type { Tab } from "../ui/Tabs";
import { Tabs } from "../ui/Tabs";
import { conditionsOf, filterNames } from "./filters";
import { groups, movesTask } from "./groups";
import { useListing } from "./listing";
import { listQuery } from "./query";
import type { Filter } from "./read";
import { TaskList } from "./TaskList";
import styles from "./Tasks.module.css";
import { useTab } from "./tab";

const FilterBar = lazy(() => import("./FilterBar"));
const SelectionBar = lazy(() => import("./SelectionBar"));

interface Props {
  /** The list's own path, under which each task has its URL. */
  path: string;
  botId?: string;
  taskId?: string;
}

/** With a search, a project or a period, TasksCounts stops one past this. */
const countedUpTo = 1000;

function shownCount(count: number | undefined, filter: TaskFilter): Pick<Tab, "count" | "hasMore"> {
  const isCapped = Boolean(filter.search || filter.project || filter.updatedSince || filter.updatedUntil);
  return isCapped && count !== undefined && count > countedUpTo ? { count: countedUpTo, hasMore: true } : { count };
}

/** The tabs, the search and the list of the workspace's tasks, or of one bot's. */
export function TaskBrowser({ path, botId, taskId }: Props): ReactNode {
  const { params, to, replace } = useAddress();
  const conditions = conditionsOf(params, botId);
  const group = useTab({ slug: params.get("tab") ?? undefined, conditions, taskId });
  const { data, previous } = useLive(TasksCountsDocument, { filter: conditions }, { on: movesTask });
  const { canAct } = useViewer();
  const isFiltered = filterNames.some((name) => params.has(name));
  const [showsFilters, setShowsFilters] = useState(isFiltered);
  const [selecting, setSelecting] = useState(false);
  const tabs = groups.map((each) => ({
    to: to({ tab: each.slug }),
    label: each.label,
    current: each.group === group,
    ...shownCount((data ?? previous)?.taskCounts[each.counted], conditions),
  }));
  return (
    <div className={styles.browser} tabIndex={-1} data-holds-focus>
      <div className={styles.bar}>
        <Tabs label="Task groups" tabs={tabs} />
        <SearchBox
          className={styles.search}
          label="Search tasks"
          placeholder="Search"
          hotkey="/"
          value={params.get("search") ?? ""}
          onChange={(search) => replace({ search })}
        />
        <Button
          variant="quiet"
          icon={ListFilter}
          label="Filter"
          aria-pressed={showsFilters || isFiltered}
          onClick={() => setShowsFilters(!showsFilters)}
        />
        {canAct && (
          <Button
            variant="quiet"
            icon={ListChecks}
            label="Select tasks"
            aria-pressed={selecting}
            onClick={() => setSelecting(!selecting)}
          />
        )}
      </div>
      <Suspense>{(showsFilters || isFiltered) && <FilterBar />}</Suspense>
      {group ? (
        <Results
          filter={{ ...conditions, group }}
          selecting={selecting}
          openId={taskId}
          urlOf={(id) => `${path}/${id}${listQuery(params)}`}
        />
      ) : (
        <Loading />
      )}
    </div>
  );
}

export function NewTask({ botId }: { botId?: string }): ReactNode {
  return (
    <ButtonLink variant="primary" icon={Plus} to={botId ? `/tasks/new?bot=${encodeURIComponent(botId)}` : "/tasks/new"}>
      New task
    </ButtonLink>
  );
}

interface ResultsProps {
  filter: Filter;
  selecting: boolean;
  openId?: string;
  urlOf: (id: string) => string;
}

function Results({ filter, selecting, ...rest }: ResultsProps): ReactNode {
  const { listing, list, error } = useListing(filter);
  const [selected, setSelected] = useState(new Set<string>());
  if (!selecting && selected.size > 0) setSelected(new Set());
  const toggle = useCallback(
    (id: string) =>
      setSelected((now) => {
        const next = new Set(now);
        return next.delete(id) ? next : next.add(id);
      }),
    [],
  );
  if (!list) return <Pending query={{ error, refetch: listing.extend }} />;
  return (
    <>
      <Suspense>{selecting && <SelectionBar rows={list.rows} selected={selected} onSelect={setSelected} />}</Suspense>
      {list.rows.length === 0 ? (
        <Nothing filter={listing.filter} />
      ) : (
        <TaskList
          key={JSON.stringify(listing.filter)}
          listing={listing}
          list={list}
          error={error}
          selected={selecting ? selected : undefined}
          onToggle={toggle}
          {...rest}
        />
      )}
    </>
  );
}

const nothing = {
  IN_PROGRESS: {
    icon: Coffee,
    title: "Nothing is in progress",
    words: "A task shows here while an agent works on it.",
  },
  UPCOMING: { icon: CalendarClock, title: "Nothing is upcoming", words: "Scheduled and unstarted tasks wait here." },
  FINISHED: {
    icon: CircleCheck,
    title: "Nothing has finished yet",
    words: "A task shows here once its run has ended.",
  },
};

function Nothing({ filter: { group, botId: _, search, ...others } }: { filter: Filter }): ReactNode {
  const isFiltered = Object.values(others).some(Boolean);
  const unmatched = {
    icon: SearchX,
    title: "No task matches",
    words: isFiltered ? "No task in this tab meets these filters." : `No task in this tab mentions “${search}”.`,
  };
  const { icon, title, words } = search || isFiltered ? unmatched : nothing[group];
  return (
    <Empty icon={icon} title={title}>
      {words}
    </Empty>
  );
}
