import type { ReactNode } from "react";
import { useEvery } from "../../api/every";
import { PanelDeliverablesDocument, PanelTaskDeliverablesDocument } from "../../api/generated";
import { usePages } from "../../api/pages";
import { More } from "../../ui/More";
import { Section } from "../../ui/Page";
import { Files } from "./Files";
import { renewEvery } from "./file";

export function Deliverables({ executionId }: { executionId: string }): ReactNode {
  const list = usePages(
    PanelDeliverablesDocument,
    { id: executionId, first: 50 },
    (data) => data.execution?.deliverables,
    {
      on: (change) => change.executionId === executionId && change.type === "DeliverableAdded",
    },
  );
  useEvery(renewEvery, list.refetch);
  if (list.nodes.length === 0 && !list.error) return null;
  return (
    <Section title="Deliverables">
      {list.data && <Files files={list.nodes} />}
      <More pages={list} label="Show more files" />
    </Section>
  );
}

/** The files that a task's other executions delivered, newest first. */
export function OtherDeliverables({ taskId, shownId }: { taskId: string; shownId: string }): ReactNode {
  const list = usePages(PanelTaskDeliverablesDocument, { id: taskId }, (data) => data.task?.deliverables, {
    on: (change) => change.taskId === taskId && change.type === "DeliverableAdded",
  });
  useEvery(renewEvery, list.refetch);
  const others = list.nodes.filter(({ execution }) => execution.id !== shownId);
  if (others.length === 0 && !list.more) return null;
  return (
    <Section title="Deliverables of other prompts">
      {others.length > 0 && <Files files={others} />}
      <More pages={list} label="Show earlier files" />
    </Section>
  );
}
