import { ChevronDown } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link } from "wouter";
import { useViewer } from "../account/viewer";
import { changesQuestions } from "../api/feed";
import { type AttentionKind, ReportQuestionDocument } from "../api/generated";
import { useUncached } from "../api/pages";
import { RowActions } from "../landing/RowActions";
import { RetryOrSkip } from "../sessions/RetryOrSkip";
import { adviceOnChecks } from "../sessions/words";
import { Question, questionKinds } from "../task/question/Question";
import { useSteady } from "../task/question/steady";
import { Unsent } from "../task/question/Unsent";
import { straighten } from "../task/question/Visible";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { useDraft } from "../ui/draft";
import { keepFocus } from "../ui/focus";
import { moment, number } from "../ui/format";
import { Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { toast } from "../ui/Toasts";
import styles from "./Attention.module.css";
import { groupsOf, type Item, keyOf, kinds, subjectOf, urlOf } from "./attention";

interface Props {
  items: Item[];
  /** Whether each row keeps to two lines, however long its message is. */
  isCompact?: boolean;
  /** Whether a long list folds to fit one screen. */
  folds?: boolean;
}

/** Lists what needs a person, with the buttons that deal with it. */
export function AttentionList({ items, isCompact = false, folds = true }: Props): ReactNode {
  const [answering, setAnswering] = useState<Item>();
  const rowsOf = (some: Item[]): ReactNode =>
    some.map((item) => <Row key={keyOf(item)} item={item} onAnswer={() => setAnswering(item)} />);
  const advice = new Set(
    items.flatMap(({ kind, session }) => (kind === "CHECKS_FAILED" && session ? adviceOnChecks(session) : [])),
  );
  return (
    <div ref={keepFocus} className={styles.attention} data-compact={isCompact}>
      {items.length > 0 && (
        <ul className={styles.list}>
          {groupsOf(items).map(({ kind, items, isFolded }) =>
            isFolded && folds ? (
              <Group key={kind} kind={kind} items={items}>
                {rowsOf(items)}
              </Group>
            ) : (
              rowsOf(items)
            ),
          )}
        </ul>
      )}
      {useViewer().canAct && advice.size === 1 && <p className="muted">Where checks hold a queue: {advice}</p>}
      {answering?.intervention && (
        <Answer title={subjectOf(answering)} id={answering.intervention.id} onClose={() => setAnswering(undefined)} />
      )}
    </div>
  );
}

function Group({ kind, items, children }: { kind: AttentionKind; items: Item[]; children: ReactNode }): ReactNode {
  const { many, tone, icon: Icon } = kinds[kind];
  const [open, setOpen] = useState(false);
  return (
    <li>
      <button type="button" className={styles.row} data-tone={tone} aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon />
        <span className={styles.words}>
          <b className="truncate">
            {number(items.length)} {many}
          </b>
          <span className="muted truncate">{items.slice(0, 10).map(subjectOf).join(", ")}</span>
        </span>
        <ChevronDown className={styles.chevron} />
      </button>
      {open && <ul className={styles.members}>{children}</ul>}
    </li>
  );
}

const labels: Partial<Record<AttentionKind, string>> = {
  CHECKS_FAILED: "Held",
  QUEUE_HELD: "Held",
  NOT_LANDED: "Not landed",
  REVIEW: "To review",
};

function Row({ item, onAnswer }: { item: Item; onAnswer: () => void }): ReactNode {
  const { kind, intervention, session, execution, until } = item;
  const { tone, icon: Icon } = kinds[kind];
  const { canAct } = useViewer();
  const isHeld = kind === "CHECKS_FAILED" || kind === "QUEUE_HELD";
  const label = intervention ? questionKinds[intervention.kind].label : labels[kind];
  const message =
    straighten(item.message) + (until ? ` (${intervention ? "Deadline" : "Resets"}: ${moment(until)})` : "");
  return (
    <li className={styles.row} data-tone={tone}>
      <Icon />
      <Link to={urlOf(item)} className={styles.words} title={message}>
        <b className="truncate">{subjectOf(item)}</b>{" "}
        <span className={`muted ${styles.message}`}>
          {label && <em>{label}: </em>}
          {message}
        </span>
      </Link>
      <span className={`muted ${styles.since}`}>
        <Time at={item.since} />
      </span>
      {canAct && intervention && (
        <Button small onClick={onAnswer}>
          Answer
        </Button>
      )}
      {canAct && isHeld && session?.failedPrompt && (
        <WhenSteady>
          <RetryOrSkip session={session} executionId={execution?.id} />
        </WhenSteady>
      )}
      {canAct && session && (kind === "REVIEW" || kind === "NOT_LANDED") && (
        <WhenSteady>
          <RowActions session={session} hasFailed={kind === "NOT_LANDED"} />
        </WhenSteady>
      )}
    </li>
  );
}

/** Ignores a click on buttons that have just moved, since it was meant for the row that was there before. */
function WhenSteady({ children }: { children: ReactNode }): ReactNode {
  const buttons = useRef<HTMLDivElement>(null);
  const { steady, check } = useSteady(buttons);
  return (
    <div
      ref={buttons}
      className={styles.buttons}
      data-steady={steady}
      onClickCapture={(event) => {
        // A menu is not inside the row, and is for the row that opened it, wherever that is now.
        if (!event.currentTarget.contains(event.target as Node) || check()) return;
        event.stopPropagation();
        toast("This row had just moved, so nothing was sent. Check it, and choose again.");
      }}
    >
      {children}
    </div>
  );
}

/** A row shows only the start of a question, so it is answered here, where all of it can be read. */
function Answer({ title, id, onClose }: { title: string; id: string; onClose: () => void }): ReactNode {
  const query = useUncached(ReportQuestionDocument, { id }, { on: changesQuestions });
  const question = query.data?.node;
  return (
    <Dialog title={title} onClose={onClose}>
      {!query.data ? (
        <Pending query={query} />
      ) : question?.__typename === "Intervention" && question.status === "PENDING" ? (
        <Question question={question} onGone={query.refetch} onAnswered={onClose} />
      ) : (
        <Closed id={id} />
      )}
    </Dialog>
  );
}

function Closed({ id }: { id: string }): ReactNode {
  const draft = useDraft(`answer ${id}`, "");
  return draft.value.trim() === "" ? <p>This question no longer waits for an answer.</p> : <Unsent draft={draft} />;
}
