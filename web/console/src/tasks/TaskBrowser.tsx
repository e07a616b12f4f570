import { CalendarClock, CircleCheck, Coffee, Plus, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { TasksCountsDocument } from "../api/generated";
import { useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { ButtonLink } from "../ui/Button";
import { SearchBox } from "../ui/SearchBox";
import { Empty, Loading, Pending } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { groups, movesTask } from "./groups";
import { useListing } from "./listing";
import { listQuery } from "./query";
import type { Filter } from "./read";
import { TaskList } from "./TaskList";
import styles from "./Tasks.module.css";
import { useTab } from "./tab";

interface Props {
  /** The list's own path, under which each task has its URL. */
  path: string;
  botId?: string;
  taskId?: string;
}

/** The tabs, the search and the list of the workspace's tasks, or of one bot's. */
export function TaskBrowser({ path, botId, taskId }: Props): ReactNode {
  const { params, to, replace } = useAddress();
  const search = params.get("search")?.trim() || undefined;
  const group = useTab({ slug: params.get("tab") ?? undefined, botId, search, taskId });
  const { data, previous } = useLive(TasksCountsDocument, { filter: { botId, search } }, { on: movesTask });
  const tabs = groups.map((each) => ({
    to: to({ tab: each.slug }),
    label: each.label,
    current: each.group === group,
    count: (data ?? previous)?.taskCounts[each.counted],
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
      </div>
      {group ? (
        <Results
          filter={{ group, botId, search }}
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

function Results({ filter, ...rest }: { filter: Filter; openId?: string; urlOf: (id: string) => string }): ReactNode {
  const { listing, list, error } = useListing(filter);
  if (!list) return <Pending query={{ error, refetch: listing.extend }} />;
  if (list.rows.length === 0) return <Nothing filter={listing.filter} />;
  return <TaskList key={JSON.stringify(listing.filter)} listing={listing} list={list} error={error} {...rest} />;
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

function Nothing({ filter: { group, search } }: { filter: Filter }): ReactNode {
  const unmatched = { icon: SearchX, title: "No task matches", words: `No task in this tab mentions “${search}”.` };
  const { icon, title, words } = search ? unmatched : nothing[group];
  return (
    <Empty icon={icon} title={title}>
      {words}
    </Empty>
  );
}
