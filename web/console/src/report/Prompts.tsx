import { GitBranch, MoonStar } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useEvery } from "../api/every";
import { type ReportPromptFragment, ReportPromptsDocument } from "../api/generated";
import { usePages } from "../api/pages";
import { isFromChecks, lookOf } from "../checks/result";
import { DiffLink, Verdict } from "../checks/Verdict";
import { WorkBadge } from "../landing/WorkBadge";
import { hasLanding, landingUrl } from "../landing/words";
import { firstLine, headline, promptUrl, shortened } from "../sessions/words";
import { Folded } from "../task/Folded";
import { LookBadge } from "../ui/Badge";
import { dollars, duration, number } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { More } from "../ui/More";
import { Section } from "../ui/Page";
import { Empty, Pending } from "../ui/States";
import { Time } from "../ui/Time";
import { changesPrompts, readReportEvery } from "./changes";
import styles from "./Report.module.css";

type Prompt = ReportPromptFragment & { execution: NonNullable<ReportPromptFragment["execution"]> };

/** A period's prompts, grouped by task, oldest first. */
export function Prompts({ since }: { since: string }): ReactNode {
  const pages = usePages(ReportPromptsDocument, { since }, (data) => data.report.prompts, { on: changesPrompts });
  useEvery(readReportEvery, pages.refetch);
  if (!pages.data) return <Pending query={pages} />;
  if (pages.total === 0) {
    return (
      <Empty icon={MoonStar} title="No prompt ran in this period">
        Choose a longer one, or start a task.
      </Empty>
    );
  }
  const prompts = pages.nodes.filter((prompt): prompt is Prompt => prompt.execution !== null);
  const byTask = Map.groupBy(prompts, ({ execution }) => execution.task.id);
  const hint = pages.more && `The first ${number(prompts.length)} of ${number(pages.total)}`;
  return (
    <Section title="Prompts" hint={hint}>
      <div className={styles.tasks} aria-busy={pages.stale}>
        {[...byTask].map(([id, ofTask]) => (
          <Task key={id} prompts={ofTask} />
        ))}
      </div>
      <More pages={pages} label="Show later prompts" />
    </Section>
  );
}

function Task({ prompts }: { prompts: Prompt[] }): ReactNode {
  if (!prompts[0]) return null;
  const { task, bot } = prompts[0].execution;
  const session = prompts.at(-1)?.session;
  const outcome = session?.latestLanding?.error?.message ?? session?.latestLanding?.summary;
  return (
    <article className={styles.task} aria-label={task.title}>
      <header>
        <h3 className="truncate">
          <Link to={`/tasks/${task.id}`}>{task.title}</Link>
        </h3>
        <span className="muted truncate">{bot.name}</span>
        {session && hasLanding(session) && (
          <Link to={landingUrl(session.id)} className={styles.work}>
            <WorkBadge session={session} />
          </Link>
        )}
      </header>
      <ol>
        {prompts.map((prompt, index) => (
          <Entry key={prompt.id} prompt={prompt} isLast={prompts[index + 1]?.execution.id !== prompt.execution.id} />
        ))}
      </ol>
      {outcome && <p className={`muted ${styles.landing}`}>Latest landing: {firstLine(outcome)}</p>}
    </article>
  );
}

/** An execution that was given several prompts shows its time, checks and fixes once, with the last of them. */
function Entry({ prompt, isLast }: { prompt: Prompt; isLast: boolean }): ReactNode {
  const { execution: run, session, reply, diff } = prompt;
  const [open, setOpen] = useState(false);
  const url = promptUrl(session.id, prompt.index);
  const followUps = isLast ? run.followUps : [];
  const seconds = followUps.reduce((sum, each) => sum + (each.duration ?? 0), run.duration ?? 0);
  const fixes = followUps.filter(({ fixAttempt, isChecksOnly }) => fixAttempt > 0 && !isChecksOnly);
  return (
    <li className={styles.prompt}>
      <div className={styles.headline}>
        <Link to={url} className="truncate">
          <span className="muted">{prompt.index + 1}</span> {headline(prompt.prompt)}
        </Link>
        <LookBadge look={lookOf(run)} />
      </div>
      <div className={`muted ${styles.facts}`}>
        <Time at={prompt.timestamp} />
        {isLast && run.duration !== null && <span title="Time worked, with its fixes">{duration(seconds)}</span>}
        <span title="Cost, with its fixes">{describeCost([prompt, ...fixes])}</span>
        {diff ? <DiffLink to={url} diff={diff} /> : <span>No diff</span>}
        {session.branch && (
          <span className={styles.branch} title="Branch">
            <GitBranch />
            <span className="truncate">{session.branch}</span>
          </span>
        )}
      </div>
      {reply && (
        <div className={styles.reply}>
          <Folded text={reply} lines={3} open={open} onToggle={setOpen}>
            {(text) => <Markdown text={text} />}
          </Folded>
        </div>
      )}
      {isLast && run.error && !isFromChecks(run.error) && (
        <p className={styles.error}>{shortened(run.error.message)}</p>
      )}
      {isLast && <Verdict run={run} />}
    </li>
  );
}

/** A cost that nobody reported is unknown, and never zero. */
function describeCost(parts: { usage: { costUsd: number | null } }[]): string {
  const known = parts.flatMap(({ usage }) => usage.costUsd ?? []);
  if (known.length === 0) return "No cost reported";
  const sum = dollars(known.reduce((total, each) => total + each));
  return known.length < parts.length ? `At least ${sum}` : sum;
}
