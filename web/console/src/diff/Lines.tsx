import { createElement, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { count } from "../ui/format";
import { BlameLink, CommentButton } from "./LineControls";
import styles from "./Lines.module.css";
import type { Line } from "./parse";
import { useTokens } from "./syntax";
import { changedParts, stretches } from "./words";

/** Beyond this many characters a line is folded, since laying it out would stall the scrolling. */
const longest = 5000;
const elements = { same: "span", added: "ins", deleted: "del" } as const;

function Code({ line }: { line: Line }): ReactNode {
  const [whole, setWhole] = useState(false);
  const text = whole ? line.text : line.text.slice(0, longest);
  const tokens = useTokens(line.place) ?? [{ text }];
  const parts = useMemo(() => changedParts(line), [line]);
  // The pieces are identified only by position, so they are passed as arguments and not as a keyed list.
  const pieces = stretches(parts, tokens).map(({ changed, tokens }) =>
    createElement(
      changed ? "mark" : Fragment,
      null,
      ...tokens.map(({ text, scope }) => (scope ? createElement("span", { "data-scope": scope }, text) : text)),
    ),
  );
  const Element = elements[line.kind];
  return (
    <Element className={styles.code} data-kind={line.kind}>
      {createElement(Fragment, null, ...pieces)}
      {text.length < line.text.length && (
        <button type="button" className={styles.aside} onClick={() => setWhole(true)}>
          Show {count(line.text.length - text.length, "more character")}
        </button>
      )}
      {line.ending === "none" && <span className={styles.aside}>No newline at the end</span>}
      {line.ending === "CRLF" && line.partner?.ending === "LF" && <span className={styles.aside}>CRLF</span>}
    </Element>
  );
}

interface Props {
  line: Line;
  /** Its file. Prose has none. */
  path?: string;
}

export const UnifiedLine = memo(function UnifiedLine({ line, path = "" }: Props): ReactNode {
  return (
    <div className={styles.unified} data-line>
      <CommentButton path={path} line={line} />
      <span className={styles.number} data-kind={line.kind} data-number={line.oldNumber} />
      <span className={styles.number} data-kind={line.kind} data-number={line.newNumber} />
      <Code line={line} />
      <BlameLink path={path} line={line} />
    </div>
  );
});

/** Shows a line beside the line that it replaces, or that replaces it. */
export const SplitLine = memo(function SplitLine({ line, path = "" }: Props): ReactNode {
  const left = line.kind === "added" ? undefined : line;
  const right = line.kind === "deleted" ? line.partner : line;
  return (
    <div className={styles.split} data-line>
      <Half side="old" path={path} line={left} number={left?.oldNumber} />
      <Half side="new" path={path} line={right} number={right?.newNumber} />
    </div>
  );
});

function Half({
  side,
  path,
  line,
  number,
}: {
  side: "old" | "new";
  path: string;
  line?: Line;
  number?: number;
}): ReactNode {
  return (
    <div className={styles.half} data-side={side}>
      {line && <CommentButton path={path} line={line} />}
      {line && <span className={styles.number} data-kind={line.kind} data-number={number} />}
      {line && <Code line={line} />}
      {line && <BlameLink path={path} line={line} />}
    </div>
  );
}

export function HunkHeader({ text }: { text: string }): ReactNode {
  return <div className={`${styles.hunk} truncate`}>{text}</div>;
}
