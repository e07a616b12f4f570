import type { DocumentLatestFragment } from "../api/generated";

/** A text that is not saved yet, and the version that it was made from. */
export interface Edit {
  content: string;
  baseVersion: number;
}

export type Latest = DocumentLatestFragment["currentVersion"];

/** Returns the edit after some typing. Its base version advances only if its text was that of the latest version. */
export function typed(edit: Edit | undefined, latest: Latest, content: string): Edit {
  return { content, baseVersion: edit && edit.content !== latest.content ? edit.baseVersion : latest.version };
}

/** Returns whether saving would overwrite a version that the edit's author has not dealt with. */
export function conflicts(edit: Edit | undefined, latest: Latest): boolean {
  return edit !== undefined && edit.baseVersion !== latest.version && edit.content !== latest.content;
}
