import { FileQuestion, GitMerge, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DiffStatFragment, SessionFactsFragment } from "../api/generated";
import { hasVerdict, Verdict } from "../checks/Verdict";
import { DiffView } from "../diff/DiffView";
import type { Controls } from "../diff/LineControls";
import { LandingPanel } from "../landing/LandingPanel";
import { WorkBadge } from "../landing/WorkBadge";
import { ReviewBar } from "../review/ReviewBar";
import { BlockedHosts } from "../sandbox/BlockedHosts";
import { SandboxSummary } from "../sandbox/Sandbox";
import { useAddress } from "../ui/address";
import { Badge, type Tone } from "../ui/Badge";
import { ButtonLink } from "../ui/Button";
import { count } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Empty, Pending } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { Attempts } from "./Attempts";
import { Messages } from "./Messages";
import type { Prompt, useSteps } from "./prompts";
import styles from "./Selected.module.css";
import { selecting, selectingLanding } from "./selecting";
import { UndoOutcome } from "./Undo";
import { firstLine, headline, isUnfinished } from "./words";

interface Props {
  session: SessionFactsFragment;
  prompts: Prompt[];
  prompt: Prompt | undefined;
  steps: ReturnType<typeof useSteps>;
}

/** Shows what the URL selects: the full diff, a prompt's diff or messages, a step's diff, or the landing. */
export function Selected({ session, prompts, prompt, steps }: Props): ReactNode {
  const { params, to } = useAddress();
  const step = steps.steps?.find(({ number }) => String(number) === params.get("step"));
  if (params.get("show") === "landing") {
    return (
      <Pane tone="gray" name="Landing" about={<WorkBadge session={session} />}>
        <LandingPanel sessionId={session.id} taskId={session.task?.id} />
      </Pane>
    );
  }
  if (!params.has("prompt")) {
    const describePrompt: Controls["describePrompt"] = (number, file) => ({
      to: to({ ...selecting(number), file }),
      headline: headline(prompts[number - 1]?.prompt ?? "…"),
    });
    return (
      <Pane
        tone="purple"
        name="Full diff"
        about={
          session.diffLacksChildren
            ? "Without its child tasks' changes, until its next prompt has run"
            : "From the first snapshot to the latest, with what people changed between prompts"
        }
      >
        {session.diff ? (
          <Diff session={session} id={session.id} stat={session.diff} describePrompt={describePrompt} />
        ) : (
          <Empty icon={FileQuestion} title="This session has no diff">
            No snapshot of its files has been reported. Choose a prompt to read its messages.
          </Empty>
        )}
      </Pane>
    );
  }
  if (prompt && !params.has("step")) return <PromptPane key={prompt.id} session={session} prompt={prompt} />;
  if (prompt && step) {
    const what =
      step.number === 0
        ? `What changed before prompt ${prompt.number} began`
        : `Step ${step.number} of prompt ${prompt.number}`;
    return (
      <Pane
        tone="amber"
        name="Step diff"
        about={
          <>
            {what} · <Time at={step.timestamp} />
          </>
        }
      >
        <Diff session={session} id={step.id} stat={step.diff} />
      </Pane>
    );
  }
  if (prompt && !steps.steps) return <Pending query={steps} />;
  return (
    <Empty
      icon={SearchX}
      title={`This session has no such ${prompt ? "step" : "prompt"}`}
      action={<ButtonLink to={to(selecting())}>Show the full diff</ButtonLink>}
    />
  );
}

function Pane({
  tone,
  name,
  about,
  tabs,
  children,
}: {
  tone: Tone;
  name: string;
  about: ReactNode;
  tabs?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className={styles.pane} aria-label={name}>
      <div className={styles.heading}>
        <h2>
          <Badge tone={tone}>{name}</Badge>
        </h2>
        <span className="muted truncate">{about}</span>
        {tabs}
      </div>
      {children}
    </section>
  );
}

interface DiffProps extends Pick<Controls, "describePrompt"> {
  session: SessionFactsFragment;
  id: string;
  stat: DiffStatFragment;
}

function Diff({ session, id, stat, describePrompt }: DiffProps): ReactNode {
  const { params, to, replace } = useAddress();
  return (
    <>
      <DiffView
        key={id}
        id={id}
        stat={stat}
        excludes={params.getAll("exclude")}
        onExcludes={(exclude) => replace({ exclude })}
        startAt={params.get("file")?.replace(/^\.?\/|\/+$/g, "")}
        describePrompt={describePrompt}
      />
      <ReviewBar refs={stat}>
        {session.review === "OPEN" && (
          <ButtonLink small icon={GitMerge} to={to(selectingLanding)}>
            Land…
          </ButtonLink>
        )}
      </ReviewBar>
    </>
  );
}

function PromptPane({ session, prompt }: { session: SessionFactsFragment; prompt: Prompt }): ReactNode {
  const { params, to } = useAddress();
  const { execution, diff, noDiffReason } = prompt;
  // After a prompt that went well, its diff needs the room more than its blocked hosts do.
  const [opensHosts] = useState(execution?.status !== "COMPLETED");
  const show = params.get("show");
  const onlyMessages = !diff && !execution?.reverts && !isUnfinished(execution);
  const reading = show === "messages" || (onlyMessages && show !== "changes");
  const tabs = [
    { label: "Changes", to: to({ show: onlyMessages ? "changes" : null }), current: !reading },
    { label: "Messages", to: to({ show: "messages" }), current: reading },
  ];
  const text = prompt.prompt.trim();
  const brief = text === firstLine(text);
  return (
    <Pane
      tone="teal"
      name={`Prompt ${prompt.number}`}
      about={<Time at={prompt.timestamp} />}
      tabs={<Tabs label="Prompt" tabs={tabs} />}
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div className={styles.prompt} tabIndex={0}>
        {brief ? (
          <Markdown text={text} />
        ) : (
          <details>
            <summary className="truncate">{headline(text)}</summary>
            <Markdown text={text} />
          </details>
        )}
        {execution && <Attempts run={execution} />}
        {prompt.undoneBy && (
          <p className="muted">Prompt {prompt.undoneBy} undid these changes. Undo that one to have them again.</p>
        )}
        {diff && !prompt.isDiffFinal && (
          <p className="muted">
            {isUnfinished(execution)
              ? "The agent is still at work, so more may change."
              : "This diff ends at the last snapshot, so it may lack the last changes."}
          </p>
        )}
        {execution && hasVerdict(execution) && (
          <div className={styles.verdict}>
            <Verdict run={execution} />
          </div>
        )}
        {execution?.sandbox && (
          <div className={styles.sandbox}>
            <SandboxSummary level={execution.sandbox} />
            {execution.blockedHosts.length > 0 && (
              <details open={opensHosts}>
                <summary>{count(execution.blockedHosts.length, "host")} blocked</summary>
                <BlockedHosts hosts={execution.blockedHosts} project={session.project} />
              </details>
            )}
          </div>
        )}
      </div>
      {reading ? (
        <Messages sessionId={session.id} prompt={prompt} />
      ) : execution?.reverts && execution.error ? (
        <div className={styles.outcome}>
          <UndoOutcome run={execution} />
        </div>
      ) : diff ? (
        <Diff session={session} id={prompt.id} stat={diff} />
      ) : (
        <Empty
          icon={FileQuestion}
          title="This prompt has no diff"
          action={<ButtonLink to={to({ show: "messages" })}>Read its messages</ButtonLink>}
        >
          {noDiffReason?.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.?!])$/, ".")}
        </Empty>
      )}
    </Pane>
  );
}
