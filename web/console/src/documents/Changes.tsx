import { lazy, type ReactNode, Suspense } from "react";
import { DocumentPatchDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Loading, Pending } from "../ui/States";
import styles from "./documents.module.css";

const TextDiff = lazy(async () => ({ default: (await import("../diff/TextDiff")).TextDiff }));

// Text that is typed into a box seldom ends in a newline, so nearly every diff would say so.
const noNewlineNotes = /(?<=\n)\\ No newline at end of file\n/g;

/** The diff between two versions of a document. */
export function Changes({ documentId, from, to }: { documentId: string; from: number; to: number }): ReactNode {
  const query = useLive(DocumentPatchDocument, { id: documentId, from, to });
  if (!query.data) return <Pending query={query} />;
  const patch = query.data.document?.patch;
  if (!patch) return <p className={styles.nothing}>These two versions have the same text.</p>;
  return (
    <Suspense fallback={<Loading />}>
      <TextDiff patch={patch.replace(noNewlineNotes, "")} />
    </Suspense>
  );
}
