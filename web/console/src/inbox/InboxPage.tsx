import { Bot, Inbox } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link } from "wouter";
import { changesQuestions } from "../api/feed";
import { InboxQuestionsDocument, type InboxQuestionsQuery } from "../api/generated";
import { usePages } from "../api/pages";
import { AttentionList } from "../report/AttentionList";
import { useAttention } from "../report/attention";
import { Question } from "../task/question/Question";
import { Unsent } from "../task/question/Unsent";
import { useDraft } from "../ui/draft";
import { useHotkeys } from "../ui/hotkey";
import { More } from "../ui/More";
import { Page, Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import styles from "./InboxPage.module.css";

type Asked = InboxQuestionsQuery["interventions"]["nodes"][number];

/** Every question that waits for a person, oldest first, and then all else that needs one. */
export default function InboxPage(): ReactNode {
  const list = usePages(InboxQuestionsDocument, { first: 25 }, (data) => data.interventions, {
    on: (change) => changesQuestions(change) || change.type === "TaskUpdated",
  });
  const attention = useAttention();
  const others = attention.items?.filter(({ kind }) => kind !== "QUESTION" && kind !== "REVIEW");
  const reviews = attention.items?.filter(({ kind }) => kind === "REVIEW") ?? [];
  const seen = useSeen(list.nodes);
  const box = useRef<HTMLOListElement>(null);
  const items = (): HTMLElement[] => [...(box.current?.querySelectorAll<HTMLElement>(":scope > li") ?? [])];

  // The question's container takes the focus, not a button, so that a repeated Enter cannot approve anything.
  function step(by: number): void {
    const all = items();
    const from = all.findIndex((item) => item.contains(document.activeElement));
    const item = all[from < 0 ? 0 : from + by];
    item?.focus({ preventScroll: true });
    item?.scrollIntoView({ block: "nearest" });
  }
  function after(index: number): HTMLElement | undefined {
    const passed = new Set(seen.slice(0, index + 1).map(({ id }) => id));
    return items().find((item) => !passed.has(item.dataset.question ?? "")) ?? items().at(-1);
  }
  useHotkeys({ j: () => step(1), k: () => step(-1) });

  return (
    <Page title="Inbox">
      {!list.data && <Pending query={list} />}
      <ol ref={box} className={styles.questions} aria-label="Questions">
        {seen.map((question, index) =>
          list.nodes.includes(question) ? (
            <Item key={question.id} question={question}>
              <Question question={question} onGone={list.refetch} next={() => after(index)} />
            </Item>
          ) : (
            <Gone key={question.id} question={question} />
          ),
        )}
      </ol>
      {list.data && list.nodes.length === 0 && others?.length === 0 && reviews.length === 0 && (
        <Empty icon={Inbox} title="Nothing waits for you">
          When an agent has a question or needs permission, or work cannot continue or is ready for review, it shows
          here.
        </Empty>
      )}
      {list.data && <More pages={list} />}
      {list.data && !others && <Pending query={attention} />}
      {list.data && others && others.length > 0 && (
        <Section title={list.nodes.length > 0 ? "Also needs you" : "Needs you"}>
          <AttentionList items={others} />
        </Section>
      )}
      {list.data && reviews.length > 0 && (
        <Section title="Ready for review" hint="Finished work waits here until it is landed, accepted or discarded.">
          <AttentionList items={reviews} folds={false} />
        </Section>
      )}
    </Page>
  );
}

/** Returns the pending questions. Those that were closed since the page opened keep their positions. */
function useSeen(waiting: Asked[]): Asked[] {
  const [state, setState] = useState({ waiting, seen: waiting });
  if (state.waiting === waiting) return state.seen;
  const byId = new Map([...state.seen, ...waiting].map((question) => [question.id, question]));
  const seen = [...byId.values()];
  setState({ waiting, seen });
  return seen;
}

/** A closed question stays visible for as long as it has unsent text. */
function Gone({ question }: { question: Asked }): ReactNode {
  const draft = useDraft(`answer ${question.id}`, "");
  if (draft.value.trim() === "") return null;
  return (
    <Item question={question}>
      <Unsent draft={draft} />
    </Item>
  );
}

function Item({ question, children }: { question: Asked; children: ReactNode }): ReactNode {
  const { task, bot } = question.execution;
  return (
    <li tabIndex={-1} data-question={question.id}>
      <div className={styles.source}>
        <h2>
          <Link to={`/tasks/${task.id}`}>{task.title}</Link>
        </h2>
        <p className="muted">
          <Bot />
          <span className="truncate">
            {bot.name}
            {question.step && ` · ${question.step.title}`}
          </span>
        </p>
      </div>
      {children}
    </li>
  );
}
