import { type ReactNode, useRef, useState } from "react";
import { useLocation } from "wouter";
import { useViewer } from "../../account/viewer";
import type { MessageKind, PanelExecutionFragment } from "../../api/generated";
import { Segments } from "../../ui/Field";
import { usePlace } from "../place";
import styles from "./Channel.module.css";
import { Composer } from "./Composer";
import { MessageList, type MessageListHandle } from "./MessageList";

const filters = { all: "All", text: "Messages", thoughts: "Thoughts", tools: "Tools", logs: "Logs" };
type Filter = keyof typeof filters;
const kinds: Record<Filter, MessageKind[] | undefined> = {
  all: undefined,
  text: ["TEXT"],
  thoughts: ["THOUGHT"],
  tools: ["TOOL_CALL", "TOOL_RESULT"],
  logs: ["LOG"],
};

interface Props {
  execution: PanelExecutionFragment;
  onSent: () => Promise<unknown>;
}

/** An execution's messages, and the box for writing to its agent. */
export function Channel({ execution, onSent }: Props): ReactNode {
  const [filter, setFilter] = useState<Filter>("all");
  const list = useRef<MessageListHandle>(null);
  const { executionId: chosenId, linkTo } = usePlace();
  const [, go] = useLocation();
  const { canAct } = useViewer();

  function showSent(executionId: string): void {
    if (filter !== "text") setFilter("all");
    if (executionId === execution.id) list.current?.showNewest();
    else if (chosenId) go(linkTo({ executionId: null }));
    else onSent().catch(() => {}); // Its event reads it again too.
  }
  return (
    <>
      <div className={styles.filter}>
        <Segments label="Show" value={filter} options={filters} onChange={setFilter} />
      </div>
      <MessageList key={`${execution.id} ${filter}`} ref={list} execution={execution} kinds={kinds[filter]} />
      {canAct && <Composer execution={execution} onSent={showSent} />}
    </>
  );
}
