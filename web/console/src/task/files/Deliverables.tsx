import type { ReactNode } from "react";
import { useEvery } from "../../api/every";
import { PanelDeliverablesDocument } from "../../api/generated";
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
