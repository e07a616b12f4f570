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
import { useViewer } from "../account/viewer";
import type { DiffFileFragment } from "../api/generated";
import type { Pages } from "../api/pages";
import { useCommenting } from "../review/boxes";
import { CommentBox } from "../review/CommentBox";
import { CommentCard } from "../review/CommentCard";
import { type Refs, useReview } from "../review/review";
import { keepFocus } from "../ui/focus";
import { More } from "../ui/More";
import { useContexts } from "./context";
import styles from "./DiffView.module.css";
import { FileEntry, FileHeader } from "./File";
import { GapRow } from "./GapRow";
import { type Controls, ControlsContext, moveAmongLines } from "./LineControls";
import { HunkHeader, SplitLine, UnifiedLine } from "./Lines";
import { layOut, type Parses, type Row } from "./rows";

interface Props extends Pick<Controls, "describePrompt"> {
  /** The session, subtask or checkpoint that the diff belongs to. */
  id: string;
  /** Those of the files on screen, which may be older than the latest. */
  refs: Refs;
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
    <div ref={ref} style={stuck ? { ...style, position: "sticky", top: 0, zIndex: 2 } : style}>
      {children}
    </div>
  );
}

function noteSide({ target, currentTarget }: PointerEvent<HTMLElement>): void {
  const half = target instanceof Element ? target.closest<HTMLElement>("[data-side]") : null;
  currentTarget.dataset.selecting = half?.dataset.side ?? "";
}

/** Shows every file's lines as one virtual list, beside a list of the files. */
export function Files({ id, refs, pages, split, listed, startAt, describePrompt, onJump }: Props): ReactNode {
  const files = pages.nodes;
  const [parses] = useState<Parses>(() => new Map());
  const [folded, setFolded] = useState(new Set<string>());
  const { sessionId } = useReview();
  const [contexts, expand] = useContexts(sessionId, refs.toRef);
  const layout = useMemo(
    () => layOut(files, folded, split, parses, contexts),
    [files, folded, split, parses, contexts],
  );
  const { rows, starts, ...boxes } = useCommenting(layout, folded, id, refs);
  const boxRows = useMemo(() => rows.flatMap(({ kind }, index) => (kind === "box" ? index : [])), [rows]);
  const blame = useMemo(
    () => (id === sessionId ? { sessionId, files: new Map() } : undefined),
    [id, sessionId, refs.toRef],
  );
  const controls = { onComment: useViewer().canAct ? boxes.open : undefined, blame, describePrompt };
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
      const Line = row.split ? SplitLine : UnifiedLine;
      return <Line key={row.key} path={row.path} line={row.line} />;
    }
    if (row.kind === "gap")
      return <GapRow key={row.key} row={row} onExpand={(more) => expand(row.file, row.gap, more)} />;
    if (row.kind === "comment") {
      return (
        <div key={row.key} className={styles.remark}>
          <CommentCard comment={row.comment} quotes={!row.isAtLine} />
        </div>
      );
    }
    if (row.kind === "box") {
      return (
        <div key={row.key} className={styles.remark}>
          <CommentBox
            ref={boxes.focusOf(row.key)}
            name={row.key}
            at={row.line === undefined ? undefined : { ...refs, line: row.line }}
            advice="The diff no longer shows this line. Press another line's number to move your comment there."
            onClose={boxes.leave}
          />
        </div>
      );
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
    <div ref={keepFocus} className={styles.files}>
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
        onKeyDown={(event) => {
          moveAmongLines(event);
          unpick();
        }}
      >
        <StuckRow value={stuck}>
          <ControlsContext value={controls}>
            <Virtualizer
              ref={lines}
              data={rows}
              item={Item}
              itemSize={20}
              bufferSize={400}
              keepMounted={[stuck, ...boxRows]}
              onScroll={follow}
            >
              {show}
            </Virtualizer>
          </ControlsContext>
        </StuckRow>
        <More pages={pages} eager />
      </section>
    </div>
  );
}
