import { RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/action";
import { type DocumentOwnedFragment, DocumentRestoreDocument, DocumentTextDocument } from "../api/generated";
import { useLive } from "../api/live";
import { useAddress } from "../ui/address";
import { Button } from "../ui/Button";
import { Segments } from "../ui/Field";
import { Markdown } from "../ui/Markdown";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { toast } from "../ui/Toasts";
import { Changes } from "./Changes";
import styles from "./documents.module.css";
import { useMayEdit } from "./owner";

interface Props {
  document: DocumentOwnedFragment;
  version: number;
  /** The version to compare it with. Without one, that is the version before. */
  from: number | undefined;
  latest: number;
}

const views = { changes: "Changes", text: "Text", source: "Markdown" };

/** One version: its text, or how it differs from another. */
export function VersionView({ document, version, from: chosen, latest }: Props): ReactNode {
  const { replace } = useAddress();
  const [picked, setPicked] = useState<keyof typeof views>();
  const query = useLive(DocumentTextDocument, { id: document.id, version });
  const restore = useAction(DocumentRestoreDocument);
  const mayEdit = useMayEdit(document.owner);
  const shown = query.data?.document?.version;
  const from = chosen && chosen !== version ? chosen : version - 1;
  const view = picked ?? (from > 0 ? "changes" : "text");
  const others = Array.from({ length: latest }, (_, i) => latest - i).filter((other) => other !== version);

  async function bringBack(): Promise<void> {
    const restored = await restore.run({ id: document.id, version });
    if (!restored) return;
    const now = restored.restoreDocumentVersion.document.currentVersion.version;
    toast(now === latest ? "The current version already has this text." : `Restored as version ${now}.`);
    replace({ version: null, from: null });
  }

  function body(): ReactNode {
    if (view === "changes") {
      if (from > 0) return <Changes documentId={document.id} from={from} to={version} />;
      return <p className={styles.nothing}>This is the first version.</p>;
    }
    if (!shown) return <Pending query={query} />;
    if (!shown.content.trim()) return <p className={styles.nothing}>This version is empty.</p>;
    return (
      <div className={styles.text}>
        {view === "text" ? <Markdown text={shown.content} /> : <pre>{shown.content}</pre>}
      </div>
    );
  }

  return (
    <section className={styles.stack} aria-label={`Version ${version}`}>
      <div className={styles.row}>
        <div className={styles.grow}>
          <h2>
            Version {version}
            {shown?.summary && <span className={styles.summary}> · {shown.summary}</span>}
          </h2>
          <p className={`muted ${styles.line}`}>
            {shown && (
              <>
                {shown.updatedBy.name} · <Time at={shown.createdAt} />
              </>
            )}
          </p>
        </div>
        {mayEdit && version !== latest && (
          <Button icon={RotateCcw} pending={restore.pending} onClick={bringBack}>
            Restore
          </Button>
        )}
      </div>
      <div className={styles.row}>
        <Segments label="Show" value={view} options={views} onChange={setPicked} />
        {view === "changes" && others.length > 0 && (
          <label className={styles.compare}>
            Compare with
            <select value={from} onChange={({ target }) => replace({ version: `${version}`, from: target.value })}>
              {from === 0 && <option value={0}>Choose…</option>}
              {others.map((other) => (
                <option key={other} value={other}>
                  Version {other}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
      {body()}
    </section>
  );
}
