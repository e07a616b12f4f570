import { EyeOff, FileCheck, PanelLeft } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DiffFilesDocument, type DiffFilesQuery, type DiffPageFragment, type DiffStatFragment } from "../api/generated";
import { usePages } from "../api/pages";
import { Button } from "../ui/Button";
import { Segments } from "../ui/Field";
import { count } from "../ui/format";
import { useMedia } from "../ui/media";
import { Empty, Pending } from "../ui/States";
import styles from "./DiffView.module.css";
import { DownloadPatch } from "./Download";
import { ExcludesDialog } from "./Excludes";
import { Counts } from "./File";
import { Files } from "./Files";
import type { Controls } from "./LineControls";
import { visible } from "./parse";
import { useRemembered } from "./preferences";

interface Props extends Pick<Controls, "describePrompt"> {
  /** The session, subtask or checkpoint that the diff belongs to. Pass it as the React key too. */
  id: string;
  /** The current version of the diff. The files are refetched when this changes. */
  stat: DiffStatFragment;
  excludes: string[];
  onExcludes: (excludes: string[]) => void;
  /** A file or a folder to begin at. */
  startAt?: string;
}

function diffOf(data: DiffFilesQuery | undefined): DiffPageFragment | null {
  return data?.node && "diff" in data.node ? data.node.diff : null;
}

export function DiffView({ id, stat, excludes, onExcludes, startAt, describePrompt }: Props): ReactNode {
  const version = JSON.stringify(stat);
  const pages = usePages(DiffFilesDocument, { id, excludes }, (data) => diffOf(data)?.files, { version });
  const phone = useMedia("(width < 768px)");
  const [view, setView] = useRemembered("diff view", ["unified", "split"]);
  const besideUnified = useRemembered("diff files beside unified", ["shown", "hidden"]);
  const besideSplit = useRemembered("diff files beside split", ["hidden", "shown"]); // Two sides need the room.
  const [list, setList] = view === "split" ? besideSplit : besideUnified;
  const [covering, setCovering] = useState(false); // On a phone the list lies over the lines.
  const [excluding, setExcluding] = useState(false);
  const diff = diffOf(pages.data);
  const several = pages.total > 1;
  const listed = several && (phone ? covering : list === "shown");
  const excluded = excludes.length > 0 && diff && !pages.stale ? stat.changed.totalCount - pages.total : 0;

  return (
    <div className={styles.view} aria-busy={pages.stale}>
      <div className={styles.bar}>
        {several && (
          <Button
            variant="quiet"
            small
            icon={PanelLeft}
            label="File list"
            aria-pressed={listed}
            onClick={() => (phone ? setCovering(!covering) : setList(listed ? "hidden" : "shown"))}
          />
        )}
        <span className={`${styles.sum} truncate`}>
          {count(diff ? pages.total : stat.changed.totalCount, "file")} <Counts of={diff ?? stat} />
        </span>
        <Button
          variant="quiet"
          small
          icon={EyeOff}
          aria-pressed={excludes.length > 0}
          onClick={() => setExcluding(true)}
        >
          {excluded > 0 ? `${count(excluded, "file")} excluded` : "Exclude"}
        </Button>
        <DownloadPatch id={id} excludes={excludes} />
        {!phone && (
          <Segments label="Layout" value={view} options={{ unified: "Unified", split: "Split" }} onChange={setView} />
        )}
      </div>
      {diff && <Omitted paths={diff.omitted} />}
      {!pages.data ? (
        <Pending query={pages} />
      ) : diff && pages.total > 0 ? (
        <Files
          id={id}
          refs={{ fromRef: diff.fromRef, toRef: diff.toRef }}
          describePrompt={describePrompt}
          pages={pages}
          split={view === "split" && !phone}
          listed={listed}
          startAt={startAt}
          onJump={() => setCovering(false)}
        />
      ) : excluded > 0 ? (
        <Empty
          icon={EyeOff}
          title="Every changed file is excluded"
          action={<Button onClick={() => onExcludes([])}>Show all files</Button>}
        />
      ) : (
        <Empty icon={FileCheck} title={diff?.omitted.length ? "No other files changed" : "No files changed"} />
      )}
      {excluding && <ExcludesDialog excludes={excludes} onChange={onExcludes} onClose={() => setExcluding(false)} />}
    </div>
  );
}

function Omitted({ paths }: { paths: DiffPageFragment["omitted"] }): ReactNode {
  if (paths.length === 0) return null;
  return (
    <details className={styles.omitted} open={paths.length <= 3}>
      <summary>{count(paths.length, "path")} left out, which may have changed too</summary>
      <ul>
        {paths.map(({ path, reason }) => (
          <li key={path}>
            <code>{visible(path)}</code> <span className="muted">{reason}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}
