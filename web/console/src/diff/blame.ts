// Which prompt wrote each line of a session's full diff. It is read one file at a time, once the file has stayed in view.
import { useCallback, useSyncExternalStore } from "react";
import { readOnce } from "../api/client";
import { DiffBlameDocument, type DiffBlameQuery } from "../api/generated";
import type { Line } from "./parse";

interface FileBlame {
  ranges?: DiffBlameQuery["blame"];
  isAsked?: boolean;
  readers: Set<() => void>;
}

/** The blame of one version of a session's full diff. */
export interface Blame {
  sessionId: string;
  files: Map<string, FileBlame>;
}

const inViewFor = 80;

async function read(sessionId: string, path: string, file: FileBlame): Promise<void> {
  file.isAsked = file.readers.size > 0;
  if (!file.isAsked) return;
  try {
    file.ranges = (await readOnce(DiffBlameDocument, { sessionId, path })).blame;
    for (const reader of file.readers) reader();
  } catch {
    file.isAsked = false; // The diff reads well without it, and the next line that comes into view asks again.
  }
}

/** Returns the number of the prompt that added or deleted a line, once that is known. */
export function useBlamed(blame: Blame, path: string, line: Line): number | undefined {
  const subscribe = useCallback(
    (reader: () => void) => {
      const file = blame.files.get(path) ?? { readers: new Set() };
      blame.files.set(path, file);
      if (!file.isAsked) setTimeout(() => read(blame.sessionId, path, file), inViewFor);
      file.isAsked = true;
      file.readers.add(reader);
      return () => file.readers.delete(reader);
    },
    [blame, path],
  );
  const ranges = useSyncExternalStore(subscribe, () => blame.files.get(path)?.ranges);
  const [wanted, number = 0] = line.kind === "deleted" ? ["OLD", line.oldNumber] : ["NEW", line.newNumber];
  const range = ranges?.find(
    ({ side, startLine, endLine }) => side === wanted && startLine <= number && number <= endLine,
  );
  return range && range.subtask.index + 1;
}
