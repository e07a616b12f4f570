export interface StoredFile {
  fileName: string;
  fileSize: number;
  mimeType: string;
  fileUrl: string;
}

/** How often to read a file's URL again. Its signature lasts for at least 15 minutes. */
export const renewEvery = 5 * 60_000;

/** Says how a file can be shown, if at all. HTML and SVG are text, so that they never run. */
export function previewOf({ mimeType }: StoredFile): "image" | "markdown" | "text" | undefined {
  if (/^image\/(png|jpeg|gif|webp|bmp)$/.test(mimeType)) return "image";
  if (mimeType === "text/markdown") return "markdown";
  return /^text\/|[/+](json|xml|yaml)$/.test(mimeType) ? "text" : undefined;
}

const typeNames: Record<string, string> = {
  "text/markdown": "Markdown",
  "text/plain": "Text",
  "text/javascript": "JavaScript",
  "text/tab-separated-values": "TSV",
  "text/x-diff": "Diff",
  "application/octet-stream": "Binary",
};

/** Names a file's type for a person: Markdown, PNG, SVG. */
export function typeOf({ mimeType }: StoredFile): string {
  return typeNames[mimeType] ?? mimeType.replace(/^.*\/(x-)?|\+.*$/g, "").toUpperCase();
}
