import { ArrowDown, MessagesSquare } from "lucide-react";
import { type ReactNode, type Ref, useImperativeHandle, useMemo, useRef, useState } from "react";
import { Virtualizer } from "virtua";
import type { MessageKind, PanelExecutionFragment } from "../../api/generated";
import { Button } from "../../ui/Button";
import { FormError } from "../../ui/Field";
import { Empty, Pending } from "../../ui/States";
import { Prompt } from "../Prompt";
import styles from "./Channel.module.css";
import { useFollowing } from "./follow";
import { Message } from "./Message";
import { useMessages } from "./messages";

export interface MessageListHandle {
  showNewest: () => void;
}

interface Props {
  ref: Ref<MessageListHandle>;
  execution: PanelExecutionFragment;
  kinds: MessageKind[] | undefined;
}

/** The distance from the top, in pixels, at which the previous page is loaded. */
const readAhead = 1500;

export function MessageList({ ref, execution, kinds }: Props): ReactNode {
  const { loaded, error, refetch, readOlder } = useMessages(execution.id, kinds);
  const scroller = useRef<HTMLDivElement>(null);
  const { following, onScroll, toEnd, release } = useFollowing(scroller);
  const [unfolded] = useState(() => new Set<string>()); // A row forgets its own state as it scrolls away.
  const opensWithPrompt = loaded?.hasOlder === false && (kinds?.includes("TEXT") ?? true);
  const messages = loaded?.messages;
  const rows = useMemo(() => [...(opensWithPrompt ? [null] : []), ...(messages ?? [])], [opensWithPrompt, messages]);
  useImperativeHandle(ref, () => ({
    showNewest() {
      toEnd();
      void refetch();
    },
  }));

  return (
    <div className={styles.list}>
      {!loaded && <Pending query={{ error, refetch }} />}
      {loaded && rows.length === 0 && <Empty icon={MessagesSquare} title="Nothing of this kind" />}
      <div
        ref={scroller}
        className={styles.scroller}
        role="log"
        aria-label="Channel"
        aria-live="off" // Rows also come and go by scrolling.
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        hidden={rows.length === 0}
        onScroll={({ currentTarget }) => onScroll() || currentTarget.scrollTop > readAhead || readOlder()}
        onClickCapture={({ target }) => target instanceof Element && target.closest("[aria-expanded]") && release()}
      >
        <div>
          {rows.length > 0 && (
            <Virtualizer data={rows} shift={loaded?.prepended} scrollRef={scroller} bufferSize={400}>
              {(message) =>
                message ? (
                  <Message key={message.id} message={message} sessionId={execution.session.id} unfolded={unfolded} />
                ) : (
                  <article key="prompt" className={styles.message} data-person>
                    <header>
                      <strong>Prompt</strong>
                    </header>
                    <Prompt executionId={execution.id} />
                  </article>
                )
              }
            </Virtualizer>
          )}
        </div>
      </div>
      {loaded && error !== undefined && (
        <div className={styles.failure}>
          <FormError error={error} />
        </div>
      )}
      {!following && (
        <Button className={styles.newest} small icon={ArrowDown} onClick={toEnd}>
          Newest
        </Button>
      )}
    </div>
  );
}
