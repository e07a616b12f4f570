import { Paperclip, X } from "lucide-react";
import { type DragEvent, type FormEvent, type ReactNode, useRef, useState } from "react";
import { newKey } from "../../api/action";
import type { PanelExecutionFragment } from "../../api/generated";
import { Button } from "../../ui/Button";
import { useDraft } from "../../ui/draft";
import { memoryStore } from "../../ui/draftStore";
import { FormError } from "../../ui/Field";
import { bytes } from "../../ui/format";
import { MarkdownEditor } from "../../ui/MarkdownEditor";
import styles from "./Composer.module.css";
import { useDelivery } from "./deliver";

const mostFiles = 20;
const needsAgent = "Files can only go to an agent that is at work.";

interface Props {
  execution: PanelExecutionFragment;
  /** Called with the id of the execution that received the message. */
  onSent: (executionId: string) => void;
}

/** Writes to an execution's agent or, once that has ended, gives its session the next prompt. */
export function Composer({ execution, onSent }: Props): ReactNode {
  const sessionId = execution.session.id;
  const ended = execution.completedAt !== null;
  const draft = useDraft(`message ${sessionId}`, "");
  const { deliver, forget } = useDelivery(execution, draft);
  const attached = useDraft<{ id: string; file: File }[]>(`attachments ${sessionId}`, [], memoryStore);
  const files = attached.value;
  const [{ pending, error }, setState] = useState<{ pending?: boolean; error?: unknown }>({});
  const [dragging, setDragging] = useState(false);
  const picker = useRef<HTMLInputElement>(null);

  const isEmpty = draft.value.trim() === "" && files.length === 0;

  function changeFiles(next: typeof files): void {
    attached.set(next);
    setState({ pending });
    draft.set(draft.value); // Other files make another message, which needs a key of its own.
  }

  function attach(added: FileList | null): void {
    if (!added?.length || pending) return;
    if (ended) setState({ pending, error: new Error(needsAgent) });
    else if (files.length + added.length > mostFiles) {
      setState({ pending, error: new Error(`A message takes at most ${mostFiles} files.`) });
    } else changeFiles([...files, ...Array.from(added, (file) => ({ id: newKey(), file }))]);
  }

  async function send(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (pending || isEmpty) return;
    setState({ pending: true });
    try {
      const executionId = await deliver(files.map(({ file }) => file));
      forget();
      draft.clear();
      attached.clear();
      setState({});
      onSent(executionId);
    } catch (error) {
      setState({ error });
    }
  }

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop") attach(event.dataTransfer.files);
  }

  return (
    <form
      className={styles.composer}
      aria-label="Write to the agent"
      data-dragging={dragging || undefined}
      onSubmit={send}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      <FormError error={error} />
      {ended && (
        <p className="muted">
          This execution has ended.{" "}
          {files.length > 0 ? needsAgent : "What you send goes to its session as a new prompt."}
        </p>
      )}
      {files.length > 0 && (
        <ul className={styles.files} aria-label="Attachments">
          {files.map(({ id, file }) => (
            <li key={id}>
              <span className="truncate">{file.name}</span>
              <span className="muted">{bytes(file.size)}</span>
              <Button
                variant="quiet"
                small
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => changeFiles(files.filter((each) => each.id !== id))}
              />
            </li>
          ))}
        </ul>
      )}
      <MarkdownEditor
        rows={1}
        aria-label={ended ? "Follow-up prompt" : "Message"}
        placeholder={ended ? "Send a follow-up prompt" : "Write to the agent"}
        value={draft.value}
        onChange={(text) => {
          forget();
          draft.set(text);
        }}
        onPaste={(event) => {
          // Copied spreadsheet cells and rich text also put an image on the clipboard, but the person means to paste
          // the text.
          const { files, types } = event.clipboardData;
          if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
          event.preventDefault();
          attach(files);
        }}
        actions={
          <>
            {!ended && (
              <Button variant="quiet" icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
            )}
            <Button type="submit" variant="primary" disabled={isEmpty} pending={pending}>
              {ended ? "Send prompt" : "Send"}
            </Button>
          </>
        }
      />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          attach(target.files);
          target.value = "";
        }}
      />
    </form>
  );
}
