import { FileX } from "lucide-react";
import type { ReactNode } from "react";
import { DocumentHistoryDocument, type DocumentHistoryQuery } from "../api/generated";
import { type Live, useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { ButtonLink } from "../ui/Button";
import { Page } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import styles from "./documents.module.css";
import { changesDocument, linkTo } from "./owner";
import { VersionList } from "./VersionList";
import { VersionView } from "./VersionView";

/** A document's history. The URL holds the version in view, and the one that it is compared with. */
export default function DocumentPage({ documentId }: { documentId: string }): ReactNode {
  const { params } = useAddress();
  const query: Live<DocumentHistoryQuery> = useLive(
    DocumentHistoryDocument,
    { id: documentId },
    { on: (change) => changesDocument(change, documentId, query.data?.document?.owner.id) },
  );
  const document = query.data?.document;
  if (!document) {
    return (
      <Page title="History">
        {query.data ? (
          <Empty
            icon={FileX}
            title="There is no such document"
            action={<ButtonLink to="/tasks">Go to tasks</ButtonLink>}
          >
            Its task may have been deleted.
          </Empty>
        ) : (
          <Pending query={query} />
        )}
      </Page>
    );
  }
  const latest = document.versions.edges[0]?.node.version ?? 1;
  function versionIn(name: string): number | undefined {
    const version = Number(params.get(name));
    return Number.isInteger(version) && version >= 1 && version <= latest ? version : undefined;
  }
  const shown = versionIn("version") ?? latest;
  return (
    <Page title="History" parent={linkTo(document.owner)} layout="wide">
      <div className={styles.history}>
        <VersionList documentId={documentId} newest={document.versions.edges} shown={shown} />
        <VersionView document={document} version={shown} from={versionIn("from")} latest={latest} />
      </div>
    </Page>
  );
}
