import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { readOnce } from "../api/client";
import { messageOf } from "../api/errors";
import { DocumentHistoryDocument, type DocumentHistoryQuery } from "../api/generated";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Time } from "../ui/Time";
import { toast } from "../ui/Toasts";
import styles from "./documents.module.css";

type Edges = NonNullable<DocumentHistoryQuery["document"]>["versions"]["edges"];

/**
 * Appends the previously loaded versions to the newest page. Versions are numbered consecutively, so a gap can be
 * detected, and the list ends there.
 */
function join(newest: Edges, read: Edges): Edges {
  const next = (newest.at(-1)?.node.version ?? 0) - 1;
  const at = read.findIndex(({ node }) => node.version === next);
  return at < 0 ? newest : newest.concat(read.slice(at));
}

export function VersionList({
  documentId,
  newest,
  shown,
}: {
  documentId: string;
  newest: Edges;
  shown: number;
}): ReactNode {
  const [read, setRead] = useState<Edges>([]);
  const [pending, setPending] = useState(false);
  const edges = join(newest, read);
  const last = edges.at(-1);
  async function showOlder(): Promise<void> {
    setPending(true);
    try {
      const variables = { id: documentId, after: last?.cursor };
      const data = await readOnce(DocumentHistoryDocument, variables);
      setRead(edges.concat(data.document?.versions.edges ?? []));
    } catch (error) {
      toast(messageOf(error), "error");
    }
    setPending(false);
  }
  return (
    <nav className={styles.versions} aria-label="Versions">
      <ol>
        {edges.map(({ node }, index) => (
          <li key={node.id}>
            <Link
              to={`/documents/${documentId}?version=${node.version}`}
              replace
              aria-current={node.version === shown ? "true" : undefined}
            >
              <span className={styles.name}>
                Version {node.version} {index === 0 && <Badge tone="green">Current</Badge>}
              </span>
              {node.summary && <span className="truncate"> {node.summary} </span>}
              <span className="muted truncate">
                {node.updatedBy.name} · <Time at={node.createdAt} />
              </span>
            </Link>
          </li>
        ))}
      </ol>
      {last && last.node.version > 1 && (
        <Button variant="quiet" pending={pending} onClick={showOlder}>
          Show older versions
        </Button>
      )}
    </nav>
  );
}
