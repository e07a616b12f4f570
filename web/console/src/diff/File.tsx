import {
  ChevronDown,
  ChevronRight,
  type LucideIcon,
  SquareArrowRight,
  SquareDot,
  SquareMinus,
  SquarePlus,
} from "lucide-react";
import type { ReactNode } from "react";
import type { DiffFileFragment, FileChange } from "../api/generated";
import type { Tone } from "../ui/Badge";
import { number } from "../ui/format";
import styles from "./File.module.css";
import { visible } from "./parse";

const changes: Record<FileChange, { label: string; tone: Tone; icon: LucideIcon }> = {
  ADDED: { label: "Added", tone: "green", icon: SquarePlus },
  MODIFIED: { label: "Modified", tone: "gray", icon: SquareDot },
  DELETED: { label: "Deleted", tone: "red", icon: SquareMinus },
  RENAMED: { label: "Renamed", tone: "blue", icon: SquareArrowRight },
};

function ChangeIcon({ change }: { change: FileChange }): ReactNode {
  const { label, tone, icon: Icon } = changes[change];
  return (
    <span className={styles.icon} data-tone={tone} role="img" aria-label={label} title={label}>
      <Icon />
    </span>
  );
}

/** Shows how many lines were added and deleted. */
export function Counts({ of: { additions, deletions } }: { of: { additions: number; deletions: number } }): ReactNode {
  return (
    <span className={styles.counts}>
      {additions > 0 && <span data-tone="green">+{number(additions)}</span>}{" "}
      {deletions > 0 && <span data-tone="red">−{number(deletions)}</span>}
    </span>
  );
}

interface Props {
  file: DiffFileFragment;
  onClick: () => void;
}

export function FileHeader({ file, folded, onClick }: Props & { folded: boolean }): ReactNode {
  return (
    <h3>
      <button type="button" className={styles.header} aria-expanded={!folded} onClick={onClick}>
        {folded ? <ChevronRight /> : <ChevronDown />}
        <ChangeIcon change={file.change} />
        <code>{visible(file.oldPath ? `${file.oldPath} → ${file.path}` : file.path)}</code>
        <Counts of={file} />
      </button>
    </h3>
  );
}

/** A file in the list of files. */
export function FileEntry({ file, current, onClick }: Props & { current: boolean }): ReactNode {
  const path = visible(file.path);
  const cut = path.lastIndexOf("/");
  return (
    <button type="button" className={styles.entry} title={path} aria-current={current || undefined} onClick={onClick}>
      <ChangeIcon change={file.change} />
      <span className="truncate">
        {path.slice(cut + 1)} {cut > 0 && <small>{path.slice(0, cut)}</small>}
      </span>
      <Counts of={file} />
    </button>
  );
}
