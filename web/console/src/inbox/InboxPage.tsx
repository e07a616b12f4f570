import { Bot, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { changesQuestions } from "../api/feed";
import { InboxQuestionsDocument } from "../api/generated";
import { usePages } from "../api/pages";
import { Question } from "../task/question/Question";
import { More } from "../ui/More";
import { Page } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import styles from "./InboxPage.module.css";

/** Every question that waits for a person, oldest first. */
export default function InboxPage(): ReactNode {
  const list = usePages(InboxQuestionsDocument, { first: 25 }, (data) => data.interventions, {
    on: (change) => changesQuestions(change) || change.type === "TaskUpdated",
  });
  return (
    <Page title="Inbox">
      {!list.data && <Pending query={list} />}
      {list.data && list.nodes.length === 0 && (
        <Empty icon={Inbox} title="Nothing waits for you">
          When an agent has a question or needs permission, it shows here.
        </Empty>
      )}
      {list.nodes.length > 0 && (
        <ol className={styles.questions} aria-label="Questions">
          {list.nodes.map((question) => {
            const { task, bot } = question.execution;
            return (
              <li key={question.id}>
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
                <Question question={question} onGone={list.refetch} />
              </li>
            );
          })}
        </ol>
      )}
      {list.data && <More pages={list} />}
    </Page>
  );
}
