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

/** The lines between which a merge keeps both sides of a clash. */
export const markers = { mine: "<<<<<<< yours", theirs: ">>>>>>> theirs" };

/** Returns whether an edit still has a clash that a merge left in it. */
export function hasMarkers({ content }: Edit): boolean {
  return content.split("\n").some((line) => Object.values(markers).includes(line.trim()));
}

export const markersLeft = new Error(
  "The instructions still have both sides of a clash. Keep what you want between <<<<<<< and >>>>>>>, and delete those lines.",
);
