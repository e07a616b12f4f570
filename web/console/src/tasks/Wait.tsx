import { Hourglass } from "lucide-react";
import type { ReactNode } from "react";
import { TasksOffersDocument, type TasksOffersQuery, type WaitReason } from "../api/generated";
import { useLive } from "../api/live";
import { type Look, LookIcon, statuses } from "../ui/Badge";
import badge from "../ui/Badge.module.css";
import { describeWait, readWaitsEvery } from "../ui/waiting";

/** A status icon, which is not animated while no agent is working on the task. */
export function RunIcon({ look, waits }: { look: Look; waits: boolean }): ReactNode {
  if (!waits || look !== statuses.IN_PROGRESS) return <LookIcon look={look} />;
  return (
    <span className={badge.icon} data-tone="gray" role="img" aria-label={look.label} title="Waiting">
      <Hourglass />
    </span>
  );
}

/** Says why no agent has an execution yet. */
export function Wait({ id, reason, until }: { id: string; reason: WaitReason; until: string | null }): ReactNode {
  const words = describeWait(reason, until);
  return reason === "PROJECT" ? <ProjectWait id={id} otherwise={words} /> : words;
}

function ProjectWait({ id, otherwise }: { id: string; otherwise: string }): ReactNode {
  const execution = useLive(TasksOffersDocument, { id }, { every: readWaitsEvery }).data?.execution;
  return (execution && describeOffers(execution)) ?? otherwise;
}

function describeOffers({ bot, session }: NonNullable<TasksOffersQuery["execution"]>): string | undefined {
  const { project, runner: holder } = session;
  const runners = bot.runners.filter(({ id }) => !holder || id === holder.id);
  if (!project || runners.length === 0) return undefined;
  if (runners.some(({ projects }) => projects.includes(project))) {
    return `Waiting for the project “${project}”, which another task is using`;
  }
  const offers = runners.map(({ name, projects }) => `${name} offers ${projects.join(", ") || "none"}`).join("; ");
  const who = holder ? "The runner that holds its session does not offer" : "No runner offers";
  return `${who} the project “${project}”: ${offers}`;
}
