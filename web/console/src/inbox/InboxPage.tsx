import { Bot, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { client } from "../api/client";
import { InboxQuestionsDocument } from "../api/generated";
import { changesQuestions } from "../shell/Shell";
import { More } from "../task/More";
import { usePaged } from "../task/paged";
import { Question } from "../task/question/Question";
import { Page } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import styles from "./InboxPage.module.css";

/** Every question that waits for a person, oldest first. */
export default function InboxPage(): ReactNode {
  const list = usePaged({
    read: async (variables) => {
      const { data } = await client.query({ query: InboxQuestionsDocument, variables, fetchPolicy: "no-cache" });
      return data?.interventions;
    },
    on: (change) => changesQuestions(change) || change.type === "TaskUpdated",
    step: 25,
  });
  return (
    <Page title="Inbox">
      {!list.items && <Pending query={list} />}
      {list.items?.length === 0 && (
        <Empty icon={Inbox} title="Nothing waits for you">
          When an agent has a question or needs permission, it shows here.
        </Empty>
      )}
      {list.items && list.items.length > 0 && (
        <ol className={styles.questions} aria-label="Questions">
          {list.items.map((question) => {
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
      {list.items && <More list={list} label="Show more" />}
    </Page>
  );
}
