import { type ReactNode, useState } from "react";
import { PanelInstructionsDocument, PanelPromptDocument } from "../api/generated";
import { useLive } from "../api/live";
import { Markdown } from "../ui/Markdown";
import { Pending } from "../ui/States";
import { Folded } from "./Folded";
import { Attachments } from "./files/Attachments";

/** The prompt that an execution's agent was given. It may be long, so it is not refetched with each step. */
export function Prompt({ executionId }: { executionId: string }): ReactNode {
  const query = useLive(PanelPromptDocument, { id: executionId });
  if (!query.data) return <Pending query={query} />;
  const { prompt = "", attachments = [] } = query.data.execution ?? {};
  return (
    <>
      <Prose text={prompt} />
      {attachments.length > 0 && <Attachments ownerId={executionId} files={attachments} />}
    </>
  );
}

/** The instructions of a task that has not run yet. */
export function Instructions({ documentId }: { documentId: string }): ReactNode {
  const query = useLive(PanelInstructionsDocument, { id: documentId }, { on: (c) => c.documentId === documentId });
  if (!query.data) return <Pending query={query} />;
  const text = query.data.document?.currentVersion.content;
  return text ? (
    <Prose text={text} />
  ) : (
    <p className="muted">None. The agent gets the description, or else the title.</p>
  );
}

function Prose({ text }: { text: string }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Folded text={text} lines={16} open={open} onToggle={setOpen}>
      {(part) => <Markdown text={part} />}
    </Folded>
  );
}
