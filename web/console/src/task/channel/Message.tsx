import { Brain, CornerDownRight, type LucideIcon, SquareTerminal, Wrench } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { type MessageKind, PanelDeliveryDocument, type PanelMessageFragment } from "../../api/generated";
import { useLive } from "../../api/live";
import { Badge } from "../../ui/Badge";
import { Markdown } from "../../ui/Markdown";
import { Time } from "../../ui/Time";
import { Folded } from "../Folded";
import { Attachments } from "../files/Attachments";
import { Details } from "../question/Details";
import styles from "./Channel.module.css";

const quiet: Record<Exclude<MessageKind, "TEXT">, { label: string; icon: LucideIcon; lines: number }> = {
  THOUGHT: { label: "Thought", icon: Brain, lines: 4 },
  TOOL_CALL: { label: "Tool call", icon: Wrench, lines: 3 },
  TOOL_RESULT: { label: "Result", icon: CornerDownRight, lines: 4 },
  LOG: { label: "Log", icon: SquareTerminal, lines: 12 },
};

interface Props {
  message: PanelMessageFragment;
  sessionId: string;
  /** The ids of the messages that the reader has expanded. This component updates them. */
  unfolded: Set<string>;
}

export const Message = memo(function Message({ message, sessionId, unfolded }: Props): ReactNode {
  const { id, kind, body, data, author, attachments } = message;
  const [open, setOpen] = useState(unfolded.has(id));
  function onToggle(next: boolean): void {
    if (next) unfolded.add(id);
    else unfolded.delete(id);
    setOpen(next);
  }

  if (kind === "TEXT") {
    const byPerson = author?.__typename === "User";
    return (
      <article className={styles.message} data-person={byPerson || undefined}>
        <header>
          <strong className="truncate">{author?.name ?? "Errand"}</strong>
          <Time at={message.createdAt} />
          {byPerson && !message.deliveredAt && <Unread id={id} sessionId={sessionId} />}
        </header>
        <Folded text={body} lines={60} open={open} onToggle={onToggle}>
          {(part) => <Markdown text={part} />}
        </Folded>
        {attachments.length > 0 && <Attachments ownerId={id} files={attachments} />}
      </article>
    );
  }

  const { label, icon: Icon, lines } = quiet[kind];
  const failed = typeof data === "object" && data !== null && "isError" in data && data.isError === true;
  return (
    <div className={styles.quiet} data-kind={kind} data-failed={failed || undefined}>
      <span role="img" aria-label={failed ? "Failed result" : label} title={label}>
        <Icon />
      </span>
      <div>
        {kind === "TOOL_CALL" && data !== null ? (
          <>
            <button type="button" className={styles.call} aria-expanded={open} onClick={() => onToggle(!open)}>
              {(open ? body : body.slice(0, 200)) || label}
            </button>
            {open && <Details value={data} />}
          </>
        ) : (
          <Folded text={body} lines={lines} open={open} onToggle={onToggle}>
            {(part) => <p>{part || "No output"}</p>}
          </Folded>
        )}
      </div>
    </div>
  );
});

/**
 * Marks a person's message as undelivered until the agent receives it, which starts a subtask, or until it is queued.
 */
function Unread({ id, sessionId }: { id: string; sessionId: string }): ReactNode {
  const message = useLive(
    PanelDeliveryDocument,
    { id },
    { on: (change) => change.sessionId === sessionId && /^(SubtaskStarted|Pretask)/.test(change.type) },
  ).data?.node;
  const now = message?.__typename === "Message" ? message : undefined;
  if (now?.deliveredAt) return null;
  return <Badge tone="amber">{now?.pretask ? "Not read, so queued as a prompt" : "Not read yet"}</Badge>;
}
