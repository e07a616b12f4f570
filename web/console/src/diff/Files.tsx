import {
  createContext,
  type PointerEvent,
  type ReactElement,
  type ReactNode,
  use,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { type CustomItemComponentProps, Virtualizer, type VirtualizerHandle } from "virtua";
import type { DiffFileFragment } from "../api/generated";
import type { Pages } from "../api/pages";
import { More } from "../ui/More";
import styles from "./DiffView.module.css";
import { FileEntry, FileHeader } from "./File";
import { HunkHeader, SplitLine, UnifiedLine } from "./Lines";
import { layOut, type Parses, type Row } from "./rows";

interface Props {
  pages: Pages<unknown, DiffFileFragment>;
  split: boolean;
  /** Whether the list of files shows. */
  listed: boolean;
  /** A file or a folder to begin at. */
  startAt?: string;
  onJump: () => void;
}

const StuckRow = createContext(0);

function Item({ index, style, children, ref }: CustomItemComponentProps): ReactNode {
  const stuck = use(StuckRow) === index;
  return (
    <div ref={ref} style={stuck ? { ...style, position: "sticky", top: 0, zIndex: 1 } : style}>
      {children}
    </div>
  );
}

function noteSide({ target, currentTarget }: PointerEvent<HTMLElement>): void {
  const half = target instanceof Element ? target.closest<HTMLElement>("[data-side]") : null;
  currentTarget.dataset.selecting = half?.dataset.side ?? "";
}

/** Shows every file's lines as one virtual list, beside a list of the files. */
export function Files({ pages, split, listed, startAt, onJump }: Props): ReactNode {
  const files = pages.nodes;
  const [parses] = useState<Parses>(() => new Map());
  const [folded, setFolded] = useState(new Set<string>());
  const { rows, starts } = useMemo(() => layOut(files, folded, split, parses), [files, folded, split, parses]);
  const [lines, entries] = [useRef<VirtualizerHandle>(null), useRef<VirtualizerHandle>(null)];
  const [top, setTop] = useState(0);
  const [picked, setPicked] = useState<number>(); // One of the last files cannot come to the top.
  const [goal, setGoal] = useState(startAt);
  const stuck = starts[top] ?? 0;

  useEffect(() => {
    if (goal === undefined) return;
    const index = files.findIndex(({ path, oldPath }) =>
      [path, oldPath].some((each) => `${each}/`.startsWith(`${goal}/`)),
    );
    if (index < 0 && pages.more && !pages.error) return void pages.more();
    if (index >= 0) lines.current?.scrollToIndex(starts[index] ?? 0);
    setPicked(index < 0 ? undefined : index);
    setGoal(undefined);
  });

  function follow(): void {
    const row = lines.current?.findItemIndex(lines.current.scrollOffset + 1) ?? 0;
    const index = Math.max(
      starts.findLastIndex((start) => start <= row),
      0,
    );
    if (index === top) return;
    setTop(index);
    entries.current?.scrollToIndex(index, { align: "nearest" });
  }
  useEffect(follow);

  function fold(path: string, row: number): void {
    const next = new Set(folded);
    if (!next.delete(path)) next.add(path);
    if (row === stuck) lines.current?.scrollTo(lines.current.getItemOffset(row));
    setFolded(next);
  }

  function show(row: Row, index: number): ReactElement {
    if (row.kind === "line") {
      return row.split ? <SplitLine key={row.key} line={row.line} /> : <UnifiedLine key={row.key} line={row.line} />;
    }
    if (row.kind === "file") {
      const { path } = row.file;
      return <FileHeader key={row.key} file={row.file} folded={folded.has(path)} onClick={() => fold(path, index)} />;
    }
    if (row.kind === "hunk") return <HunkHeader key={row.key} text={row.text} />;
    return (
      <p key={row.key} className={styles.note}>
        {row.text}
      </p>
    );
  }

  const unpick = (): void => setPicked(undefined);
  return (
    <div className={styles.files}>
      {listed && (
        <nav className={styles.list} aria-label="Files">
          <Virtualizer ref={entries} data={files}>
            {(file, index) => (
              <FileEntry
                key={file.path}
                file={file}
                current={index === (picked ?? top)}
                onClick={() => {
                  lines.current?.scrollToIndex(starts[index] ?? 0);
                  setPicked(index);
                  onJump();
                }}
              />
            )}
          </Virtualizer>
          <More pages={pages} eager />
        </nav>
      )}
      <section
        className={styles.lines}
        aria-label="Changes"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        onPointerDown={(event) => {
          noteSide(event);
          unpick();
        }}
        onWheel={unpick}
        onKeyDown={unpick}
      >
        <StuckRow value={stuck}>
          <Virtualizer
            ref={lines}
            data={rows}
            item={Item}
            itemSize={20}
            bufferSize={400}
            keepMounted={[stuck]}
            onScroll={follow}
          >
            {show}
          </Virtualizer>
        </StuckRow>
        <More pages={pages} eager />
      </section>
    </div>
  );
}
