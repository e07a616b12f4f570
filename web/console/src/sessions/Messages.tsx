import { MessagesSquare } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { type MessageKind, type SessionMessageFragment, SessionMessagesDocument } from "../api/generated";
import { usePages } from "../api/pages";
import { Markdown } from "../ui/Markdown";
import { More } from "../ui/More";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import styles from "./Messages.module.css";
import type { Prompt } from "./prompts";
import { firstLine } from "./words";

const kinds: Record<Exclude<MessageKind, "TEXT">, string> = {
  THOUGHT: "Thought",
  TOOL_CALL: "Tool",
  TOOL_RESULT: "Result",
  LOG: "Output",
};

/** Shows what was said while a prompt was worked on, oldest first. */
export function Messages({ sessionId, prompt }: { sessionId: string; prompt: Prompt }): ReactNode {
  const { id, execution } = prompt;
  const pages = usePages(SessionMessagesDocument, { id }, (data) => data.subtask?.messages, {
    on: (change): boolean =>
      change.type === "MessageAdded"
        ? change.executionId === execution?.id && !pages.more // A new one is on a page yet to be read.
        : change.type === "SubtaskUpdated" && change.sessionId === sessionId,
  });
  if (!pages.data) return <Pending query={pages} />;
  if (pages.total === 0) return <Empty icon={MessagesSquare} title="This prompt has no messages" />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section className={styles.messages} aria-label="Messages" tabIndex={0}>
      <ol>
        {pages.nodes.map((message) => (
          <Message key={message.id} message={message} />
        ))}
      </ol>
      <More pages={pages} eager />
    </section>
  );
}

const Message = memo(function Message({ message }: { message: SessionMessageFragment }): ReactNode {
  const { kind, body, data, author, createdAt } = message;
  const [open, setOpen] = useState(false);
  if (kind === "TEXT") {
    return (
      <li className={styles.text}>
        <p className="muted">
          {author && `${author.name} · `}
          <Time at={createdAt} />
        </p>
        <Markdown text={body} />
      </li>
    );
  }
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary className="muted truncate">
          <b>{kinds[kind]}</b> {firstLine(body)}
        </summary>
        {open &&
          (kind === "THOUGHT" ? (
            <Markdown text={body} />
          ) : (
            <pre className={styles.raw}>{data ? `${body}\n\n${JSON.stringify(data, null, 2)}` : body}</pre>
          ))}
      </details>
    </li>
  );
});
