import type { ReactNode } from "react";
import { useEvery } from "../../api/every";
import { PanelAttachmentsDocument } from "../../api/generated";
import { useLive } from "../../api/live";
import { Files } from "./Files";
import styles from "./Files.module.css";
import { renewEvery, type StoredFile } from "./file";

/** The files of a message or a prompt. These may have been loaded hours ago, so it refreshes their signed URLs. */
export function Attachments({ ownerId, files }: { ownerId: string; files: StoredFile[] }): ReactNode {
  const query = useLive(PanelAttachmentsDocument, { id: ownerId });
  useEvery(renewEvery, query.refetch);
  const owner = query.data?.node;
  return (
    <div className={styles.attachments}>
      <Files files={owner && "attachments" in owner ? owner.attachments : files} />
    </div>
  );
}
